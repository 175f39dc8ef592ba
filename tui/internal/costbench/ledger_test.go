package costbench

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file prices requests as a service would, in tokens of plain input. A token is four characters.
//
// The Messages API stores a prefix only at a breakpoint, looks for one up to 20 blocks before a breakpoint,
// and keeps it from the start of its writer's answer until five minutes or an hour after its last use.
// The Responses API stores every prefix under the request's cache key, at no extra price.
//
// Time is simulated: a request follows all earlier ones but those of its role's other lanes.

const (
	readPrice, outputPrice    = 0.1, 5
	lookBack, smallestCached  = 20, 1024
	firstToken, tokensASecond = 2, 60
)

// storage is the price of writing to the cache, and the seconds for which that lasts.
type storage struct{ price, life float64 }

var (
	storages    = map[string]storage{"5m": {1.25, 300}, "1h": {2, 3600}}
	automatic   = storage{1, 300}
	modelPrices = map[string]float64{"haiku": 0.2, "sonnet": 0.6} // beside the default model's
)

type object = map[string]any

// exchange is a request and its answer, and a line of the log.
type exchange struct {
	Role     string   `json:"role"`
	Lane     string   `json:"lane"`
	User     bool     `json:"user"`
	Sent     int      `json:"sent"`
	Answered int      `json:"answered"`
	Body     object   `json:"body"`
	Reply    []object `json:"reply"`
}

// bill is what some requests took.
type bill struct{ requests, input, read, output, cost float64 }

func (b *bill) add(more bill) {
	b.requests += more.requests
	b.input += more.input
	b.read += more.read
	b.output += more.output
	b.cost += more.cost
}

// spelled is JSON with a space after each comma and colon.
func spelled(value any) string {
	var parts []string
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, spelled(key)+": "+spelled(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, spelled(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was read from JSON
	return strings.TrimSpace(out.String())
}

func field(block object, key string) string {
	value, _ := block[key].(string)
	return value
}

// listed gives content that comes as a list or as one string.
func listed(content any) (blocks []object) {
	if words, isText := content.(string); isText {
		return []object{{"type": "text", "text": words}}
	}
	items, _ := content.([]any)
	for _, item := range items {
		block, _ := item.(object)
		blocks = append(blocks, block)
	}
	return blocks
}

// words is what the model sees of a block.
func words(block object) (seen string) {
	switch kind := field(block, "type"); kind {
	case "tool_result", "message", "function_call_output", "custom_tool_call_output":
		for _, inner := range slices.Concat(listed(block["content"]), listed(block["output"])) {
			seen += words(inner)
		}
		return seen
	case "tool_use":
		return field(block, "name") + spelled(block["input"])
	case "function_call", "custom_tool_call":
		return field(block, "name") + field(block, "arguments") + field(block, "input")
	case "additional_tools":
		return spelled(block["tools"])
	}
	bare := maps.Clone(block)
	delete(bare, "cache_control")
	return cmp.Or(field(block, "text"), spelled(bare))
}

func tokens(blocks ...object) (count float64) {
	for _, block := range blocks {
		count += float64(utf8.RuneCountInString(words(block))) / 4
	}
	return count
}

// prompt is a request's blocks in order. Deferred tools and Claude Code's line for billing are no part of it.
func prompt(body object) []object {
	blocks := slices.Concat(listed(body["tools"]), listed(body["system"]), listed(body["instructions"]), listed(body["input"]))
	for _, message := range listed(body["messages"]) {
		blocks = append(blocks, listed(message["content"])...)
	}
	return slices.DeleteFunc(blocks, func(block object) bool {
		return block["defer_loading"] == true || strings.HasPrefix(field(block, "text"), "x-anthropic-billing-header")
	})
}

// prefix is a prompt up to one of its blocks.
type prefix struct {
	key    [sha256.Size]byte
	tokens float64
	stored storage // zero unless the block is a breakpoint
}

func prefixes(body object) (chain []prefix) {
	last := prefix{key: sha256.Sum256([]byte(field(body, "model") + field(body, "prompt_cache_key")))}
	for _, block := range prompt(body) {
		last = prefix{key: sha256.Sum256(append(last.key[:], words(block)...)), tokens: last.tokens + tokens(block)}
		control, marked := block["cache_control"].(object)
		switch {
		case last.tokens < smallestCached:
		case body["input"] != nil:
			last.stored = automatic
		case marked:
			last.stored = storages[cmp.Or(field(control, "ttl"), "5m")]
		}
		chain = append(chain, last)
	}
	return chain
}

type cached struct{ readable, used, life float64 }

type cache map[[sha256.Size]byte]cached

// charge prices a request's input at a moment.
func (c cache) charge(body object, now float64) bill {
	chain, read := prefixes(body), 0.0
	hasBreakpoint := func(p prefix) bool { return p.stored != storage{} }
	for i, p := range chain {
		kept, known := c[p.key]
		live := known && kept.readable <= now && now <= kept.used+kept.life
		if live && slices.ContainsFunc(chain[i:min(i+lookBack, len(chain))], hasBreakpoint) {
			kept.used, read = now, p.tokens
			c[p.key] = kept
		}
	}
	input := chain[len(chain)-1].tokens
	cost, covered := readPrice*read, read
	for _, p := range chain {
		if !hasBreakpoint(p) {
			continue
		}
		if kept, known := c[p.key]; !known || now > kept.used+kept.life {
			c[p.key] = cached{readable: now + firstToken, used: now, life: p.stored.life}
		}
		if p.tokens > covered {
			cost += p.stored.price * (p.tokens - covered)
			covered = p.tokens
		}
	}
	return bill{requests: 1, input: input, read: read, cost: cost + input - covered}
}

// price gives a bill for each role, and their sum.
func price(log []exchange) (byRole map[string]*bill, total bill) {
	type timed struct {
		exchange
		start, end float64
	}
	var runs []timed
	for _, e := range log {
		run := timed{exchange: e}
		for _, earlier := range runs {
			if earlier.Role != e.Role || earlier.Lane == e.Lane {
				run.start = max(run.start, earlier.end)
			}
		}
		run.end = run.start + firstToken + tokens(e.Reply...)/tokensASecond
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b timed) int { return cmp.Compare(a.start, b.start) })
	byRole, stored := map[string]*bill{}, cache{}
	for _, run := range runs {
		charged := stored.charge(run.Body, run.start)
		charged.output = tokens(run.Reply...)
		charged.cost += outputPrice * charged.output
		for family, share := range modelPrices {
			if strings.Contains(field(run.Body, "model"), family) {
				charged.cost *= share
			}
		}
		byRole[run.Role] = cmp.Or(byRole[run.Role], &bill{})
		byRole[run.Role].add(charged)
		total.add(charged)
	}
	return byRole, total
}
