package sandbox

import (
	"strings"
	"testing"
)

func TestSettingsLoseTheirLogins(t *testing.T) {
	for name, c := range map[string]struct {
		clean func(string) string
		text  string
	}{
		"npm":   {cleanLines, "registry=https://r.example/\n//r.example/:_authToken=madeup\n; _auth=madeup\n//r.example/:_password = madeup\r\n"},
		"scope": {cleanLines, "@oauth-corp:registry=https://r.example/\nregistry=https://npm.fury.io/madeupmadeupmadeup/me\n"},
		"conda": {cleanYAML, "channels: [https://r.example/t/madeup-madeup-madeup/c]\nproxy_servers: {http: http://madeup}\n"},
		"yarn":  {cleanLines, "registry \"https://r.example/\"\n\"//r.example/:_authToken\" \"madeup\"\n"},
		"pip":   {cleanLines, "[global]\nextra-index-url =\n  https://me:madeup@r.example/\n  https://other.example/?key=madeup\nproxy = http://madeup\n"},
		"go":    {cleanLines, "GOPROXY=https://me:madeup@r.example/,direct\nGOAUTH=echo madeup\n"},
		"cargo": {cleanTOML, "[registries.own]\nindex = 'sparse+https://r.example/'\ntoken = '''\nmadeup'''\n" +
			"[env]\nANYTHING = 'madeup'\n[[index]]\npassword = 'madeup'\n"},
		"berry":  {cleanYAML, "npmScopes:\n  own:\n    npmRegistryServer: https://r.example/\n    npmAuthToken: madeup\n"},
		"gradle": {cleanGradle, "org.gradle.mirror=https://r.example/\norg.gradle.jvmargs=-Xmx1g -Dhttps.proxyPassword=madeup\nsigningThing=madeup\norg.gradle.project.x=madeup\n"},
		"maven": {cleanMaven, `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><servers><server><password>madeup</password></server></servers>
			<mirrors><mirror><id>m</id><url>https://me:madeup@r.example/</url><mirrorOf>*</mirrorOf></mirror></mirrors>
			<profiles><profile><id>p</id><properties><gpg.x>madeup</gpg.x></properties></profile></profiles></settings>`},
	} {
		if got := c.clean(c.text); strings.Contains(got, "madeup") || !strings.Contains(got, "https://r.example/") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFileThatCannotBeParsedIsNotCopied(t *testing.T) {
	for _, clean := range []func(string) string{cleanTOML, cleanYAML, cleanMaven} {
		if got := clean("<password>madeup: ["); strings.Contains(got, "madeup") {
			t.Errorf("got %q", got)
		}
	}
}
