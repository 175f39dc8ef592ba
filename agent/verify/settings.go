package verify

import (
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"ultraplan/plan/code"
)

// This file reads a file of settings, in any of the usual formats, as a flat list.

// setting is one value, under the keys that lead to it joined by dots.
type setting struct {
	key, value string
	line       int
}

func (s setting) name() string { return s.key[strings.LastIndexByte(s.key, '.')+1:] }

// readSettings gives nothing for a file that does not parse.
func readSettings(file string, data []byte) []setting {
	content := decoded(data)
	switch path.Ext(file) {
	case ".toml":
		var tree map[string]any
		_ = toml.Unmarshal([]byte(content), &tree)
		return flatten(tree, content)
	case ".yml", ".yaml":
		var tree map[string]any
		_ = yaml.Unmarshal([]byte(content), &tree)
		return flatten(tree, content)
	case ".xml":
		return xmlSettings(content)
	case ".ini", ".cfg":
		return iniSettings(content)
	case ".py":
		return codeSettings(content, &python)
	}
	return codeSettings(content, &javascript)
}

func flatten(tree map[string]any, content string) (settings []setting) {
	for _, leaf := range code.Leaves("", tree) {
		line := code.LineOf(content, append(strings.Split(leaf.Key, "."), leaf.Value)...)
		settings = append(settings, setting{leaf.Key, leaf.Value, line})
	}
	return settings
}

func iniSettings(content string) (settings []setting) {
	var section, key string
	for i, line := range strings.Split(content, "\n") {
		value := strings.TrimSpace(line)
		switch at := strings.IndexAny(value, "=:"); {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section = strings.Trim(value, "[]")
			continue
		case at > 0 && line[0] == value[0]:
			key, value = strings.TrimSpace(value[:at]), strings.TrimSpace(value[at+1:])
		}
		if value != "" {
			settings = append(settings, setting{section + "." + key, value, i + 1})
		}
	}
	return settings
}

// xmlSettings names a plugin of Maven's by its artifact.
func xmlSettings(content string) (settings []setting) {
	decoder := xml.NewDecoder(strings.NewReader(strings.Replace(content, "encoding=", "was=", 1))) // it is decoded already
	var keys []string
	for {
		next, err := decoder.Token()
		if err != nil {
			return settings
		}
		switch next := next.(type) {
		case xml.StartElement:
			keys = append(keys, next.Name.Local)
		case xml.EndElement:
			keys = keys[:len(keys)-1]
		case xml.CharData:
			value := strings.TrimSpace(string(next))
			if n := len(keys); n > 1 && keys[n-2] == "plugin" && keys[n-1] == "artifactId" {
				keys[n-2] = value
			} else if value != "" {
				line, _ := decoder.InputPos()
				settings = append(settings, setting{strings.Join(keys, "."), value, line})
			}
		}
	}
}

// codeSettings reads JSON, and settings that are written as a program. The key of each
// literal is the names under which it and the brackets around it stand.
func codeSettings(content string, lang *language) (settings []setting) {
	c := lexed{text: content, lang: lang, tokens: lex(content, lang)}
	keys := map[int]string{}
	for i, t := range c.tokens {
		literal := t.kind == quote || t.kind == number || slices.Contains([]string{"true", "false", "True", "False"}, t.text)
		if !t.opens() && (!literal || c.reads(i+1, ":")) {
			continue
		}
		key, name := keys[t.parent], c.at(i-1)
		switch {
		case slices.Contains([]string{":", "=", "+="}, name.text):
			name = c.at(i - 2)
		case name.kind == quote:
			name = token{}
		case c.reads(i-2, ".") && slices.Contains([]string{"append", "extend", "set"}, name.text):
			name = c.at(i - 3)
		}
		if name.kind == word || name.kind == quote {
			key = strings.TrimPrefix(key+"."+name.value(), ".")
		}
		keys[i] = key
		if literal {
			settings = append(settings, setting{key, t.value(), t.line})
		}
	}
	return settings
}

// notIn lists the settings that others lack.
func notIn(others, settings []setting) []setting {
	has := bag{}
	for _, s := range others {
		has.add(s.key + "=" + s.value)
	}
	return slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return has.take(s.key + "=" + s.value) })
}
