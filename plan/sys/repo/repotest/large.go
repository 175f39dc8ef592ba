package repotest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var vocabulary = strings.Fields(`account batch buffer cache client config cursor digest engine entry event
	field filter frame graph handle header index invoice item job key layer ledger limit list message metric
	node offset order packet page parser payment policy queue rate record region report request route schema
	session shard signal socket stream table task tenant ticket token trace user value window worker zone`)

// LargeFile is the path of the file number i, from 0, of a Large repository.
func LargeFile(i int) string {
	return fmt.Sprintf("area%02d/pkg%03d/%s_%d.go", i/5000, i/50%100, vocabulary[i%len(vocabulary)], i)
}

// Large makes a repository with SampleFiles and count more Go files, fifty to a
// folder, all committed. Each has 44 lines and about 1 KB, and is the same in every run.
func Large(t testing.TB, count int) string {
	t.Helper()
	dir := Sample(t)
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return vocabulary[random.IntN(len(vocabulary))] }
	// A thousand bodies are shared, which keeps git from writing an object per file.
	var stream bytes.Buffer
	const bodies = 1000
	for mark := 1; mark <= bodies; mark++ {
		body := "package filler\n\n"
		for n := range 7 {
			name := fmt.Sprintf("%s_%s%d", word(), word(), n)
			body += fmt.Sprintf("// %s takes the %s of each %s.\nfunc %[1]s(%[4]s int) int {\n\tresult := %[4]s * %[5]d\n\treturn result + len(%[6]q)\n}\n\n",
				name, word(), word(), word(), random.IntN(1000), word())
		}
		fmt.Fprintf(&stream, "blob\nmark :%d\ndata %d\n%s\n", mark, len(body), body)
	}
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 5\nGrow\n\nfrom refs/heads/main^0\n")
	for i := range count {
		fmt.Fprintf(&stream, "M 100644 :%d %s\n", 1+i%bodies, LargeFile(i))
	}
	load := Command(dir, "fast-import", "--quiet")
	load.Stdin = &stream
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("git fast-import: %v\n%s", err, out)
	}
	Git(t, dir, "reset", "--quiet", "--hard")
	return dir
}

// Ratio is the time that work takes over the time that its peer takes. They run
// in turn five times, and the best time of each counts.
func Ratio(work, peer func()) float64 {
	var times [2][]time.Duration
	for range 5 {
		for i, run := range []func(){work, peer} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	return float64(slices.Min(times[0])) / float64(slices.Min(times[1]))
}
