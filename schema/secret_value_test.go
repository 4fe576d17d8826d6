package schema

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func TestSecretsInAnEnvFile(t *testing.T) {
	for text, want := range map[string]string{
		"DB_PASS=madeupPass7":                                "madeupPass7",
		"export PGPASSWORD='two words' # a remark":           "two words",
		"\ufeffapiKey = abc123 # a remark":                   "abc123",
		`SECRET="say \"when\""`:                              `say "when"`,
		"# OLD_TOKEN=rotated-one":                            "rotated-one",
		"PIN_PASSWORD=12345678":                              "12345678",
		"PASSWORD=pa#ss$word":                                "pa#ss$word",
		"AWS_SECRET_ACCESS_KEY=/K7MDENG9/bPxRfi":             "/K7MDENG9/bPxRfi",
		"STRIPE=a1b2c3d4":                                    "a1b2c3d4",
		"UPSTREAM=correct-horse-battery":                     "correct-horse-battery",
		"DATABASE_URL=postgres://app:p%40ss-w0rd@db/x":       "p@ss-w0rd",
		"REDIS_URL=redis://:hunter22@cache":                  "hunter22",
		"HOOK_URL=https://h.example/T0/a1b2c3d4e5f6g7h8i9j0": "a1b2c3d4e5f6g7h8i9j0",
		"FEED_URL=https://h.example/?x=1&api_key=abc12345":   "abc12345",
		"DB=Server=db;User Id=sa;Password=Hunter22!;":        "Hunter22!",
		"KEY=\"" + keyBegins + "\n" + keyLine + "\n\"":       keyLine,
		`KEY="` + keyBegins + `\n` + keyLine + `\n"`:         keyLine,
	} {
		if got := SecretsInEnvFile(text + "\n"); !slices.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestHarmlessValuesAreNoSecrets(t *testing.T) {
	for _, line := range strings.Fields(`DEBUG=true PORT=3000 HOST=localhost BIND=localhost:5432 PEER=192.168.100.200 NODE_ENV=development
		STAGE=preproduction APP_NAME=my-great-application AWS_REGION=ap-southeast-2 API_URL=https://api.example.com/v1 BASE=http://localhost:3000/api
		UPLOADS=/var/lib/uploads CACHE=./tmp/cache/files ADMIN=somebody@example.com MODEL=claude-sonnet-4-20250514 MAX_TOKENS=100000000
		TOKEN_FILE=secrets/token DB_PASSWORD=password DB_PASS=postgres API_KEY= API_KEY=your-key-here SECRET=${OTHER_SECRET} AUTH_ENABLED=true
		DATABASE_URL=postgres://postgres:postgres@localhost/app TZ=America/New_York ORIGINS=alpha.example,beta.example`) {
		if got := SecretsInEnvFile(line); len(got) > 0 {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func TestAVariableIsSecretByItsName(t *testing.T) {
	for variable, want := range map[string]string{
		"GH_TOKEN=abcdef123456":                   "abcdef123456",
		"HTTPS_PROXY=http://me:hunter22@proxy:80": "hunter22",
		"GITHUB_SHA=b053702a1b2c3d4e5f6a7b8c9d0e": "",
		"GIT_AUTHOR_NAME=Ada Lovelace":            "",
		"GIT_CONFIG_KEY_0=safe.directory":         "",
		"SSH_AUTH_SOCK=/tmp/ssh-a1b2c3/agent":     "",
		"PWD=/Users/ada/project":                  "",
	} {
		name, value, _ := strings.Cut(variable, "=")
		if got := strings.Join(slices.Compact(SecretsInVariable(name, value)), " "); got != want {
			t.Errorf("%s gave %q, want %q", variable, got, want)
		}
	}
}

func TestSecretsInOtherFiles(t *testing.T) {
	for text, want := range map[string]string{
		`{"db":{"user":"app","password":"hunter22"}}`:  "hunter22",
		"db:\n  host: localhost\n  password: hunter22": "hunter22",
		"//registry.example/:_authToken=abc123def":     "abc123def",
		"0a1b2c3d4e5f60718293a4b5c6d7e8f9\n":           "0a1b2c3d4e5f60718293a4b5c6d7e8f9",
		"name = \"a plain setting\"\nport = 8080\n":    "",
	} {
		if got := strings.Join(slices.Compact(SecretsInFile(text)), " "); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestKnownSecretsAreMasked(t *testing.T) {
	const value = `p@ss "w0rd"/1`
	private := func() bool { return false }
	secrets := []Secret{
		NewSecret(value, ".env", private),
		NewSecret("overlap-one", ".env", private),
		NewSecret("one-and-more", ".env", private),
		NewSecret("in-the-repo", ".env", func() bool { return true }),
	}
	RegisterSecrets(t.Name(), func() []Secret { return secrets })
	t.Cleanup(func() { secretSources.Delete(t.Name()) })
	for text, want := range map[string]string{
		"-p" + value + " " + value:                              "-p[masked] [masked]",
		`"p@ss \"w0rd\"/1"`:                                     `"[masked]"`,
		"?p=p%40ss+%22w0rd%22%2F1":                              "?p=[masked]",
		base64.StdEncoding.EncodeToString([]byte(value + "\n")): "[masked]MQo=",
		"overlap-one-and-more!":                                 "[masked]!",
		"in-the-repo":                                           "in-the-repo",
	} {
		if got := Mask(text); got != want || Mask(got) != got {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOnlyRealTokensStopAChange(t *testing.T) {
	for text, want := range map[string]int{
		"t = 'ghp_" + strings.Repeat("a", 36) + "'":      1,
		keyBegins + "\n" + keyLine + "\n" + keyEnds:      1,
		`header = "` + keyBegins + `"`:                   0,
		`class="sk-fading-circle-container"`:             0,
		"npm_config_fetch_retry_maxtimeout_seconds=3":    0,
		"postgres://user:example@localhost PASSWORD=abc": 0,
	} {
		if got := FindTokens(text); len(got) != want {
			t.Errorf("%q has %d tokens, want %d", text, len(got), want)
		}
	}
}
