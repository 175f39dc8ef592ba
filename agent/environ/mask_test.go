package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ultraplan/plan/sys/repo/repotest"
)

var planted = NewMask(Env{
	"DEPLOY_TOKEN=tok-12345", "LONGER_TOKEN=tok-12345-and-more", "API_KEY=a+b/c=d9", "POSTGRES_PASSWORD=postgres", "USE_AUTH=1",
	"SIGNING_KEY=first-line-1\nsecond-line-2\n", "KEY_DIR=" + os.TempDir(), "EMPTY_TOKEN=", "EDITOR=vi-improved",
	"DATABASE_URL=postgres://shop:p%40ss-word@db/shop", "PG=host=db password=libpq-1 user=me", "ADO=Server=db;Password=ado-pw-1;",
	"stripeKey=camel-1", "DSN=root:driver-1@tcp(db:3306)/x", "BROKER=amqp://me:p@ss/tail@mq/x",
})

func TestWhatIsMasked(t *testing.T) {
	for given, want := range map[string]string{
		"a tok-12345 b tok-12345-and-more":                                      "a # b #",
		"?key=a%2Bb%2Fc%3Dd9":                                                   "?key=#",
		`"first-line-1\nsecond-line-2"`:                                         `"#\n#"`,
		"POSTGRES_PASSWORD=postgres, with postgres":                             "POSTGRES_PASSWORD=#, with postgres",
		"{ POSTGRES_PASSWORD: 'postgres' }":                                     "{ POSTGRES_PASSWORD: '#' }",
		"password p@ss-word was refused":                                        "password # was refused",
		"redis://:pw@cache and amqp://me:a@b@mq/x":                              "redis://:#@cache and amqp://me:#@mq/x",
		"amqp://me:p@ss/tail@mq/x":                                              "amqp://me:#@mq/x",
		"dial me:pw@tcp(db)/x, jdbc:oracle:thin:me/pw@db":                       "dial me:#@tcp(db)/x, jdbc:oracle:thin:me/#@db",
		"https://h/a?key=AIza0123456789abcdefgh&sort_key=name":                  "https://h/a?key=#&sort_key=name",
		"https://h/a?X-Amz-Signature=0123456789abcdef":                          "https://h/a?X-Amz-Signature=#",
		"https://hooks.slack.com/services/T0/B0/0123456789abcdefghij":           "https://hooks.slack.com/services/T0/B0/#",
		"redis://\x1b[1mme\x1b[m:pw@cache":                                      "redis://me:#@cache",
		"-OLD_TOKEN=zq81Kd93\n+MAX_TOKENS=100\n":                                "-OLD_TOKEN=#\n+MAX_TOKENS=100\n",
		"CI had ghp_" + strings.Repeat("aB3", 12) + ".":                         "CI had #.",
		"pg://{{ user }}:pw@db pg://me:${PW:-pw}@db pg\\://me\\:pw@db":          "pg://{{ user }}:#@db pg://me:${PW:-#}@db pg\\://me\\:#@db",
		"jdbc:h2:mem:x;PASSWORD=pw https://h/?pass=pw pg://me:2024/Zq34B@db":    "jdbc:h2:mem:x;PASSWORD=# https://h/?pass=# pg://me:#@db",
		"  'a70NwuE+Vr4On==\\n'\n  '-----END EC PRIVATE KEY-----'":              "  '#\\n'\n  '-----END EC PRIVATE KEY-----'",
		"^[[1mghp_" + strings.Repeat("aB3", 12):                                 "^[[1m#",
		"https://0123456789abcdefghij:x-oauth-basic@h pg://db/x?sslpassword=pw": "https://#:x-oauth-basic@h pg://db/x?sslpassword=#",
		"refused: driver-1":                                                     "refused: #",
		"https://h/a?api_key=0123456789ab&x=1&access_token=ba9876543210":        "https://h/a?api_key=#&x=1&access_token=#",
		"libpq-1, ado-pw-1 and camel-1":                                         "#, # and #",
		`{"url":"mysql:\/\/me:pw@db\/x"}`:                                       `{"url":"mysql:\/\/me:#@db\/x"}`,
		"mysql://me:9aB/c+D=@db/x":                                              "mysql://me:#@db/x",
		"https://pat_0123456789abcdefghij@host/a":                               "https://#@host/a",
		"mysql://me%40x:%2Fab@db":                                               "mysql://me%40x:#@db",
		"jdbc:mysql://db/x?user=me&password=pw&ssl=":                            "jdbc:mysql://db/x?user=me&password=#&ssl=",
	} {
		want = strings.ReplaceAll(want, "#", Masked)
		if got := planted.Text(given); got != want || planted.Text(got) != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
}

func TestASecretThatGitCutsInAHunksHeadingIsDropped(t *testing.T) {
	const kept = `@@ -4,4 +4,4 @@ DATABASE_URL = os.getenv("DB_URL", "`
	if got := planted.Text(kept + "postgresql://shop_owner:npg_Hk7Pw9xQ2mVt4LsZ\n-POOL = 5\n"); got != kept+"…\n-POOL = 5\n" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNotMasked(t *testing.T) {
	for _, given := range []string{
		"1 test of postgres", "vi-improved", os.TempDir(), "EMPTY_TOKEN=x", "http://localhost:8080/me@example.org", "ssh://git@host:22/x",
		"git+ssh://git@host:org/repo@v1", "https://someone@host/a", "http://localhost:4873/@scope/name",
		"postgres://%s:%s@%s", "postgres://${USER}:${PASS}@db", "postgres://{user}:{password}@db", `["http://a:80","me@example.org"]`,
	} {
		if got := planted.Text(given); got != given {
			t.Errorf("%q gives %q", given, got)
		}
	}
}

func TestASecretIsMaskedHoweverItIsWritten(t *testing.T) {
	for size, output := range map[int]string{1: "a tok-12345\nredis://:pw@cache", 4099: strings.Repeat("tok-12345 ", 30000)} {
		var out strings.Builder
		writer := planted.Writer(&out)
		for piece := range slices.Chunk([]byte(output), size) {
			_, _ = writer.Write(piece)
		}
		if out.Len() == 0 {
			t.Errorf("in pieces of %d, all is held back", size)
		}
		if writer.Close() != nil || out.String() != planted.Text(output) {
			t.Errorf("in pieces of %d: %.200q", size, out.String())
		}
	}
}

func TestTheVariablesOfEnvFiles(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		".env": "# A=no\nA=1 # one\nexport B = 'two words'\nC=\nP=${P:-three}\n", "prod.env": "D=\"x\ny\"\n", ".env.example": "E=5\n", "notes": "F=6\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := InFiles(dir); !slices.Equal(got, Env{"A=1", "B=two words", "C=", "P=three", "D=x\ny"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheEnvFilesOfAProjectsParts(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"api": "A=1\n", "apps/web": "B=2\n", "node_modules/x": "C=3\n"} {
		if err := os.CopyFS(filepath.Join(dir, name), fstest.MapFS{".env": {Data: []byte(content)}}); err != nil {
			t.Fatal(err)
		}
	}
	if got := InFiles(dir); !slices.Equal(got, Env{"A=1", "B=2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnUnquotedConnectionStringIsOneValue(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{".env": {Data: []byte("CONN=Server=db;User Id=sa;Password=ado-pw-2; # local\n")}}); err != nil {
		t.Fatal(err)
	}
	if got := MaskIn(dir, nil).Text("ado-pw-2"); got != Masked {
		t.Errorf("got %q", got)
	}
}

func TestAWorktreeMasksTheMainCheckoutsSecrets(t *testing.T) {
	main, tree := repotest.New(t, repotest.Files{"a.txt": "a\n"}), filepath.Join(repotest.Folder(t, nil), "tree")
	repotest.Write(t, main, repotest.Files{".env": "STRIPE_SECRET=sk_test_4f9a8b7c6d5e\n"})
	repotest.Git(t, main, "worktree", "add", "--quiet", tree)
	if got := MaskIn(tree, nil).Text("key sk_test_4f9a8b7c6d5e"); strings.Contains(got, "4f9a") {
		t.Errorf("got %q", got)
	}
}

func TestAnEnvFileThatIsSavedLaterIsFound(t *testing.T) {
	dir, longAgo := t.TempDir(), time.Now().Add(-time.Hour)
	if err := os.Chtimes(dir, longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	before := InFiles(dir)
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("API_TOKEN=t0ps3cret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if after := InFiles(dir); len(before) != 0 || after.Get("API_TOKEN") != "t0ps3cret" {
		t.Errorf("before the save %q, after it %q", before, after)
	}
}

func TestLoginsAndKeysInFilesAreMasked(t *testing.T) {
	files := repotest.Files{
		".npmrc":  "registry=https://r.test/\r\n//r.test/:_authToken=npm_Hush123456\r\n//q.test/:_authToken=${NPM_TOKEN}\r\n",
		".pgpass": "localhost:5432:shop:me:Hush-2\n", ".netrc": "machine r.test login me password Hush-3\n", ".pypirc": "[pypi]\npassword = Hush-4\n",
		"certs/a.pem":       "-----BEGIN PRIVATE KEY-----\nMIIEvHush0123456789+/\nHush5678==\n-----END PRIVATE KEY-----\n",
		"config/master.key": "Hush0123456789abcdef", ".env": "STRIPE=sk_live_Hush0123456789\n",
	}
	const public = "-----BEGIN CERTIFICATE-----\nMIIDdzCCAl+gAwIBAgIE\n-----END CERTIFICATE-----\n"
	dir := repotest.Folder(t, files)
	repotest.Write(t, dir, repotest.Files{"ca.pem": public})
	mask := MaskIn(dir, nil)
	for name, content := range files {
		if got := mask.Text(content); strings.Contains(got, "Hush") {
			t.Errorf("%s reads %q", name, got)
		}
	}
	if plain := public + "https://r.test/ ${NPM_TOKEN} localhost:5432"; mask.Text(plain) != plain {
		t.Errorf("what is no secret reads %q", mask.Text(plain))
	}
}

func TestEachFormOfAnEnvFilesLineIsMasked(t *testing.T) {
	const file = "# API_KEY=Hush-old-1\n#GITHUB=ghp_Hush0123456789abcdef\nDB_PASSWORD: Hush-2\nURL=postgres://app:Hush3/a#b@localhost/db\n" +
		"JWT_SECRET=`Hush-4`\nexport APP_ENV=dev A=\"a b\" APP_SECRET=Hush-5\nAUTH_TOKEN=\"Bearer Hush6789abcdefgh\"\nAPI_KEYS=Hush7890abcdefgh,Hush8901abcdefgh\n" +
		`A_PASSWORD="Hush\"a\$6"` + "\n" + `B_PASSWORD='Hush'\''7'` + "\nC_PASSWORD='a`Hush8'\n" +
		"export D_TOKEN=Hush-9; export E_TOKEN=Hush-10;\nPLAIN=http://localhost:8080/me@example.org\n"
	got := MaskIn(repotest.Folder(t, repotest.Files{".env": file}), nil).Text(file + "Hush\"a$6 Hush'7 Hush-4 Hush-5 Hush-9 Hush-10 Hush6789abcdefgh Hush8901abcdefgh")
	if strings.Contains(got, "Hush") || !strings.Contains(got, "8080/me@") {
		t.Errorf("got %q", got)
	}
}

func TestSecretsInGitsSettingsAndInJSONAreMasked(t *testing.T) {
	const settings = "[github]\n\ttoken = Hush-1\n[sendemail]\n\tsmtpPass = \"Hush-2\"\n[http]\n\textraHeader = Authorization: Bearer Hush-3\n"
	mask := MaskIn(t.TempDir(), Env{"HOME=" + repotest.Folder(t, repotest.Files{".gitconfig": settings}), `DB_PASSWORD=Hush"&\4`})
	if got := mask.Text(settings + `"Hush\"&\\4" "Hush\"\u0026\\4"`); strings.Contains(got, "Hush") {
		t.Errorf("got %q", got)
	}
}

func TestASecretThatComesOrGoesDuringTheWorkIsMasked(t *testing.T) {
	dir := repotest.Folder(t, repotest.Files{".env": "API_KEY=Hush-1\n"})
	secrets := SecretsIn(dir, nil)
	secrets.Mask()
	repotest.Write(t, dir, repotest.Files{".env": "API_KEY=Hush-2\n", ".env.local": "TOKEN=Hush-3\n"})
	if got := secrets.Mask().Text("Hush-1 Hush-2 Hush-3"); strings.Contains(got, "Hush") {
		t.Errorf("got %q", got)
	}
}

func TestAPrivateKeyIsMaskedInAnyText(t *testing.T) {
	line := strings.Repeat("Hush", 16)
	key := "-----BEGIN RSA PRIVATE KEY-----\n" + line + "\n" + line + "\nHush+w==\n-----END RSA PRIVATE KEY-----\n"
	for _, given := range []string{
		key, key[:100], `{"private_key": "` + strings.ReplaceAll(key, "\n", `\n`) + `"}`,
		"key: |\r\n  " + strings.ReplaceAll(key, "\n", "\r\n  "), "+" + strings.ReplaceAll(key, "\n", "\n+"),
		strings.ReplaceAll(key, "\n", "\napi-1  | "),
		"@@ -5,3 +5,3 @@ " + line + "\n " + line + "\n+" + line + "\n", "   12\t" + line, "a/b.py:12:\t\"" + line + `\n" +`,
	} {
		if got := planted.Text(given); strings.Contains(got, "HushHush") || strings.Contains(got, "+w") {
			t.Errorf("%q gives %q", given, got)
		}
	}
	code := `if line == "-----BEGIN PRIVATE KEY-----" { read(until, "-----END PRIVATE KEY-----") }` + "\nsha384-" + line + "\n" + strings.Repeat("0a", 32)
	if got := planted.Text(code); got != code {
		t.Errorf("code reads %q", got)
	}
}
