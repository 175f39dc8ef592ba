package code

import (
	"strings"
	"testing"
)

func TestAHugeGoFileIsNotParsed(t *testing.T) {
	f := NewSource("a.go", "package a\n\nfunc Sum() {}\n"+strings.Repeat("// padding\n", maxParsed/10))
	if found := f.Definitions("Sum"); len(found) != 1 || found[0].Line != 3 || f.goNames != nil {
		t.Errorf("the definitions are %v, from %d parsed names", found, len(f.goNames))
	}
}

func TestDefinedBy(t *testing.T) {
	for line, want := range map[string]string{
		"func (s *Server) Close() error {":              "Close",
		"type Mode int":                                 "Mode",
		"export default async function load(id) {":      "load",
		"export const useClock = () => {":               "useClock",
		"  async fetch(url: string): Promise<void> {":   "fetch",
		"    def __init__(self):":                       "__init__",
		"class Größe(Base):":                            "Größe",
		"    pub(crate) fn scan<T>(x: T) {":             "scan",
		"  public static List<String> names(int n) {":   "names",
		"static char *read_line(FILE *f)":               "read_line",
		"  def self.build":                              "build",
		"  Future<Track?> getById(String id) async {":   "getById",
		"protocol AccountService: Actor {":              "AccountService",
		"  static shells(): Shell[] {":                  "shells",
		"  type Instructions,":                          "",
		"  const local = 1":                             "",
		"port ENV.fetch(\"PORT\", 3000)":                "",
		"    redirect_to user_path(user)":               "",
		"cleanup() {":                                   "cleanup",
		"  if (ready) {":                                "",
		"\treturn parse(x)":                             "",
		"describe('clock', () => {":                     "",
		"    class is used when nothing else is given.": "",
	} {
		if got := DefinedBy(line); got != want {
			t.Errorf("%q defines %q, want %q", line, got, want)
		}
	}
}
