//go:build unix

package main

// This file sets up what the manual does: a server with TLS and a user for each machine.

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/schema"
)

// A test may have a process pass for another release.
func init() {
	if other, ok := os.LookupEnv("BATON_TEST_VERSION"); ok {
		version = other
	}
}

// A cluster is a project that is a hub, and its server.
type cluster struct {
	*project
	site   *project // the server's folder
	host   string
	port   string
	server *exec.Cmd
}

// newCluster starts a server on loopback. The project's commands are the hub's.
func newCluster(t *testing.T, files string) *cluster {
	tier(t, "nats", "nats-server")
	return clusterOn(parallel(t, files), "127.0.0.1")
}

// clusterOn starts a server with the manual's settings, and a copy of box's block for each further machine.
func clusterOn(p *project, host string, more ...string) *cluster {
	c := &cluster{project: p, site: p.apart("server"), host: host}
	listener, err := net.Listen("tcp", host+":0")
	p.must(err)
	_, c.port, _ = net.SplitHostPort(listener.Addr().String())
	p.must(listener.Close())

	manual, err := os.ReadFile("../../docs/machines.md")
	p.must(err)
	settings := regexp.MustCompile("(?s)```conf\n(.*?)```").FindStringSubmatch(string(manual))[1]
	block := regexp.MustCompile(`(?s)  \{ user: box,.*?\} \}\n`).FindString(settings)
	for _, name := range more {
		settings = strings.Replace(settings, block, block+strings.NewReplacer("box", name, "BOX", strings.ToUpper(name)).Replace(block), 1)
	}
	c.site.write("nats.conf", settings)
	for _, name := range append(more, "hub", "box", "mini") {
		c.site.env = append(c.site.env, strings.ToUpper(name)+"_PASSWORD="+passwordOf(name))
	}
	c.certify()
	p.env = append(p.env, c.credentials("hub")...)
	c.startServer()
	p.Cleanup(c.killServer)
	return c
}

func passwordOf(user string) string { return "password-of-" + user }

func (c *cluster) credentials(user string) []string {
	return []string{"NATS_USER=" + user, "NATS_PASSWORD=" + passwordOf(user), "NATS_CA=" + filepath.Join(c.site.dir, "cert.pem")}
}

func (c *cluster) certify() {
	public, private, err := ed25519.GenerateKey(nil)
	c.must(err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().AddDate(0, 0, 1), IPAddresses: []net.IP{net.ParseIP(c.host)}}
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	c.must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	c.must(err)
	c.site.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	c.site.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func (c *cluster) url() string { return "tls://" + c.host + ":" + c.port }

func (c *cluster) startServer() {
	c.server = c.site.command("nats-server", "--config", "nats.conf", "--addr", c.host, "--port", c.port)
	c.must(c.server.Start())
	c.eventually("the server listens", func() bool {
		conn, err := net.Dial("tcp", net.JoinHostPort(c.host, c.port))
		return err == nil && conn.Close() == nil
	})
}

func (c *cluster) killServer() {
	_ = c.server.Process.Kill()
	_ = c.server.Wait()
}

// apart returns an empty folder with a home of its own, and the project's model.
func (p *project) apart(name string) *project {
	other := *p
	root := filepath.Join(filepath.Dir(p.dir), name)
	other.dir, other.home = filepath.Join(root, "folder"), filepath.Join(root, "home")
	p.must(os.MkdirAll(other.dir, 0o755))
	p.must(os.MkdirAll(other.home, 0o755))
	other.env = append(slices.Clone(p.env), "HOME="+other.home)
	return &other
}

// machine returns the folder of a machine that has its own user.
func (c *cluster) machine(name string) *project {
	m := c.apart(name)
	m.env = append(m.env, c.credentials(name)...)
	return m
}

func (c *cluster) serve(args ...string) *process {
	return c.start(append([]string{"run", "--serve", c.url(), "--workers", "0"}, args...)...)
}

func (c *cluster) join(name string, args ...string) *process {
	return c.machine(name).start(append([]string{"join", c.url()}, args...)...)
}

// noted waits for a remark in the journal.
func (p *project) noted(text string) {
	p.Helper()
	p.eventually(text, func() bool {
		return slices.ContainsFunc(p.events("log"), func(e schema.Event) bool { return strings.Contains(e.Text, text) })
	})
}

// eachLandedOnce checks the record, and that so many tasks have one commit and one file each.
func (p *project) eachLandedOnce(tasks int) {
	p.Helper()
	p.baton("verify")
	for _, list := range []string{"git log --format=%s --grep Baton-Task | sort -u", "git rev-list --grep Baton-Task HEAD", "git ls-files 'T*.txt'"} {
		p.equal(p.sh(list+" | wc -l"), fmt.Sprint(tasks))
	}
}

func hostNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("host", i+1))
	}
	return names
}
