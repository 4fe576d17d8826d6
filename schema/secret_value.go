package schema

// This file tells the secrets in settings from the harmless values beside them.

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// minSecret is the length of the shortest secret. A shorter value would be found in ordinary text.
const minSecret = 6

// SecretWords matches the words that mark a name as a secret's in any kind of file. Each kind adds its
// own words to this part of a regexp, and sets (?i) unless its names are in upper case.
const SecretWords = `SECRET|TOKEN|PASSW`

// Names, as upperName writes them.
var (
	secretName = Pattern(SecretWords + `|PASSPHRASE|CREDENTIAL|(?:PASS|KEYS?)(?:_|$)|(?:^|_)(?:PWD|PW|AUTH|AUTHORIZATION|SALT|PAT|DSN|COOKIE)(?:_|$)`)
	// A plain name describes a setting, even if it speaks of a secret, as TOKEN_FILE does.
	plainName = Pattern(`^GIT_CONFIG_KEY_|(?:TOKENS|IZER|NAME|(?:^|_)(?:FILE|PATH|DIR|TYPE|URL|URI|ENV|ENVIRONMENT|SOCK|HOSTS?|PORT|USER|DB|DATABASE|` +
		`DOMAIN|REGION|ZONE|TZ|TIMEZONE|LANG|LOCALE|LEVEL|MODE|MODEL|METHOD|PROVIDER|DRIVER|BACKEND|MODULE|ALGORITHM|PREFIX|VERSION|EMAIL|` +
		`TTL|TIMEOUT|EXPIRY|LENGTH|ENABLED|FORMAT|TITLE|OPTIONS|FLAGS))$`)
	wordBreak = Pattern(`([a-z0-9])([A-Z])`)
)

func upperName(name string) string {
	name = wordBreak().ReplaceAllString(name, "${1}_$2")
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// Values.
var (
	// neverSecret matches a default, a placeholder, a path, or a reference to another variable.
	neverSecret = Pattern(`^(?i:password|postgres|changeme|change[-_]me|localhost|127\.0\.0\.1|disabled|required|optional|development|production|` +
		`undefined|x+|\*+|your[-_ ].*|<.*>|\[?masked\]?)$|^(?:~|\.\.?)/|^/[A-Z]?[a-z_.-]+(?:/|$)|^\$\{|^\$\(|^\$[A-Z_]+$`)
	// ordinary matches a word, a phrase or a list, a number or a version, a host, a file or an address.
	ordinary = Pattern(`^(?:[A-Za-z][a-z]*|[A-Z]+|.*[ ,].*|v?[\d.:_-]+|[\w@/-]+(?:\.[\w-]+)*\.[a-z]{2,}(?::\d+)?|[a-z][\w-]*:\d+)$`)
	address  = Pattern(`[A-Za-z][\w+.-]*://[^\s"'<>]+`)
	// generated matches letters and digits that alternate, as they do in a key and not in a name.
	generated = Pattern(`\d[A-Za-z]+\d+[A-Za-z]|[A-Za-z]\d+[A-Za-z]+\d`)
	// envLine matches NAME=VALUE in a .env file, commented out or not. A quoted value may span lines.
	envLine = Pattern(`(?m)^[ \t#]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*))`)
	// setting matches a name and its value in JSON, YAML, TOML, INI and the like.
	setting = Pattern(`([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s,;{\[]+))`)
	// bareKey matches a long string that ends a line, as in a key file.
	bareKey       = Pattern(`(?m)(?:^|[=:"'\s])([A-Za-z0-9+_-][A-Za-z0-9+/_-]{21,})=*["',]*\s*$`)
	inlineComment = Pattern(`(?:^|\s)#.*`)
)

// SecretsInVariable returns the secrets in a variable: its value, if its name says that it is one, and any login in it.
func SecretsInVariable(name, value string) []string {
	if address().MatchString(value) {
		return secretsInURLs(value)
	}
	name = upperName(name)
	if !secretName().MatchString(name) || plainName().MatchString(name) {
		return nil
	}
	var secrets []string
	for line := range strings.Lines(value) { // a tool may number the lines of a key, or show only some
		secrets = append(secrets, strings.TrimSpace(line))
	}
	return distinctive(secrets)
}

// SecretsInEnvFile returns every value in a .env file but the harmless ones.
func SecretsInEnvFile(text string) []string {
	secrets := secretsInURLs(text)
	for _, m := range envLine().FindAllStringSubmatch(strings.TrimPrefix(text, "\ufeff"), -1) {
		for _, value := range readings(m[2], m[3]+strings.TrimSpace(inlineComment().ReplaceAllString(m[4], ""))) {
			secrets = append(secrets, SecretsInVariable(m[1], value)...)
			if !harmless(m[1], value) {
				secrets = append(secrets, distinctive([]string{value})...)
			}
			if strings.ContainsAny(value, "=:") { // a connection string, or JSON
				secrets = append(secrets, namedSecrets(value)...)
			}
		}
	}
	return secrets
}

// harmless reports whether a value of a .env file is ordinary enough to show, whatever else its file holds.
func harmless(name, value string) bool {
	const longestPlain = 11
	short := len(value) <= longestPlain && !generated().MatchString(value)
	return short || plainName().MatchString(upperName(name)) || ordinary().MatchString(value) || address().MatchString(value)
}

// SecretsInFile returns the values in any file of settings that have a secret's name, or a secret's form.
func SecretsInFile(text string) []string {
	secrets := slices.Concat(secretsInURLs(text), namedSecrets(text))
	for _, m := range bareKey().FindAllStringSubmatch(text, -1) {
		if generated().MatchString(m[1]) {
			secrets = append(secrets, m[1])
		}
	}
	for _, m := range FindTokens(text) {
		secrets = append(secrets, text[m.Start:m.End])
	}
	return secrets
}

func namedSecrets(text string) (secrets []string) {
	for _, m := range setting().FindAllStringSubmatch(text, -1) {
		for _, value := range readings(m[2], m[3]+m[4]) {
			secrets = append(secrets, SecretsInVariable(m[1], value)...)
		}
		if strings.Contains(m[4], "=") { // as in npm's //host/:_authToken=VALUE
			secrets = append(secrets, namedSecrets(m[4])...)
		}
	}
	return secrets
}

// readings returns a value as it is written, and as a program reads it if that differs. One of the arguments is empty.
func readings(doubleQuoted, other string) []string {
	if unquoted, err := strconv.Unquote(`"` + doubleQuoted + `"`); err == nil && unquoted != doubleQuoted {
		return []string{doubleQuoted, unquoted}
	}
	return []string{doubleQuoted + other}
}

var urlPassword = Pattern(`://[^/:@]*:(.+)@`)

// secretsInURLs returns the passwords in URLs, and the keys that webhooks and signed links carry.
func secretsInURLs(text string) (secrets []string) {
	const shortestKey = 20
	for _, link := range address().FindAllString(text, -1) {
		if m := urlPassword().FindStringSubmatch(link); m != nil {
			decoded, _ := url.PathUnescape(m[1]) // one that is not escaped is taken as it stands
			secrets = append(secrets, m[1], decoded)
		}
		for _, part := range strings.FieldsFunc(link, func(r rune) bool { return strings.ContainsRune("/@?&;#", r) }) {
			name, value, named := strings.Cut(part, "=")
			switch {
			case named:
				secrets = append(secrets, SecretsInVariable(name, value)...)
			case len(part) >= shortestKey && !strings.ContainsAny(part, ".:") && generated().MatchString(part):
				secrets = append(secrets, part)
			}
		}
	}
	return distinctive(secrets)
}

// distinctive drops the values that ordinary text may hold too.
func distinctive(values []string) []string {
	const shortestWord = 8
	return slices.DeleteFunc(values, func(value string) bool {
		letters := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
		digits := strings.Trim(value, "0123456789") == ""
		short := len(value) < minSecret || (letters || digits) && len(value) < shortestWord
		return short || strings.HasPrefix(value, "-----") || neverSecret().MatchString(value)
	})
}
