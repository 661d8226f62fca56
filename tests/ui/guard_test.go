package ui_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// ask sends headers given as name, value, name, value.
func ask(t *testing.T, client *http.Client, method, url, body string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func TestWhoIsLetIn(t *testing.T) {
	p := testkit.NewProject(t, nil)
	dev, site := startDev(t, p, "-c", "rainband.ui.names=proxy.example", "-c", "db.password=hunter5")
	token := strings.TrimSpace(p.MustRun("ui", "--token").Stdout)
	const auth = "Authorization"
	bearer := "Bearer " + token
	for name, c := range map[string]struct {
		want    int
		headers []string
	}{
		"no token":          {401, nil},
		"an empty token":    {401, []string{auth, "Bearer "}},
		"a wrong token":     {401, []string{auth, bearer + "0"}},
		"the token":         {200, []string{auth, bearer}},
		"the link's key":    {200, []string{auth, "Bearer " + site.key}},
		"another site":      {403, []string{auth, bearer, "Sec-Fetch-Site", "cross-site"}},
		"another port":      {403, []string{auth, bearer, "Sec-Fetch-Site", "same-site"}},
		"another origin":    {403, []string{auth, bearer, "Origin", "https://other.example"}},
		"its own origin":    {200, []string{auth, bearer, "Origin", strings.TrimSuffix(site.url, "/")}},
		"a foreign host":    {403, []string{auth, bearer, "Host", "other.example"}},
		"a lookalike host":  {403, []string{auth, bearer, "Host", "localhost.other.example"}},
		"a configured host": {200, []string{auth, bearer, "Host", "proxy.example"}},
		"a tunnel":          {200, []string{auth, bearer, "Host", "localhost:9"}},
	} {
		for _, path := range []string{"ui/overview", "ui/config", "api/v1/cluster/configuration", "metrics", "healthz"} {
			got := ask(t, http.DefaultClient, "GET", site.url+path, "", c.headers...)
			if got.status != c.want || strings.Contains(got.body, "hunter5") {
				t.Errorf("%s, /%s: got %d, want %d and no password: %.200s", name, path, got.status, c.want, got.body)
			}
		}
	}
	for _, c := range []struct {
		want               int
		method, path, body string
		token              string
	}{
		{401, "POST", "kill", "{}", ""},
		{405, "GET", "kill", "", bearer},
		{404, "POST", "kill", "{}", bearer},
		{400, "POST", "kill", `{"wait": -1}`, bearer},
		{400, "POST", "letters/purge", `{"ids": []}`, bearer},
	} {
		if got := ask(t, http.DefaultClient, c.method, site.url+"ui/topologies/absent/"+c.path, c.body, auth, c.token); got.status != c.want {
			t.Errorf("%v: got %d: %s", c, got.status, got.body)
		}
	}
	page := ask(t, http.DefaultClient, "GET", site.url, "")
	if policy := page.header.Get("Content-Security-Policy"); page.status != 200 || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the page came with status %d and the policy %q", page.status, policy)
	}

	dev.Interrupt()
	_, later := startDev(t, p)
	for key, want := range map[string]int{site.key: 401, token: 200} {
		if got := ask(t, http.DefaultClient, "GET", later.url+"healthz", "", auth, "Bearer "+key); got.status != want {
			t.Errorf("after a restart: got %d, want %d", got.status, want)
		}
	}
}

func TestItsOwnCertificate(t *testing.T) {
	p := testkit.NewProject(t, nil)
	_, site := startDev(t, p, "-c", "rainband.ui.certificate.file="+p.WriteCertificate("ui.pem"))
	client := trusting([]byte(p.Read("ui.pem")), "")
	if got := ask(t, client, "GET", site.url+"healthz", "", "Authorization", "Bearer "+site.key); got.status != 200 || !strings.HasPrefix(site.url, "https:") {
		t.Errorf("%s gave %d", site.url, got.status)
	}
}

func TestAChosenPortMustBeFree(t *testing.T) {
	p, port := shop(t), fmt.Sprint("ui.port=", testkit.FreePort(t))
	startDev(t, p, "-c", port)
	p.Run("run", "--ui", "-c", port).WantStatus(1).WantStderr("address already in use", "set another ui.port")
}

func TestBeyondLoopbackItSpeaksOnlyTLS(t *testing.T) {
	p := testkit.NewProject(t, nil)
	_, site := startDev(t, p, "-c", "ui.host=0.0.0.0", "-c", "storm.local.hostname=127.0.0.1")
	credential, err := os.ReadFile(filepath.Join(p.Home, ".rainband", "credential.pem"))
	if err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]int{site.url: 200, strings.Replace(site.url, "https:", "http:", 1): 400} {
		if got := ask(t, trusting(credential, "rainband"), "GET", url+"healthz", "", "Authorization", "Bearer "+site.key); got.status != want {
			t.Errorf("%s gave %d, want %d", url, got.status, want)
		}
	}
}

func trusting(authority []byte, name string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: name, MinVersion: tls.VersionTLS13}}}
}

func TestNimbusGivesItsLinkToMembersAndNotToItsLog(t *testing.T) {
	cluster := testkit.StartCluster(t, 0, "ui.port: 0")
	site := siteIn(cluster.Join(testkit.NewProject(t, nil)).MustRun("ui").Stdout)
	if got := ask(t, http.DefaultClient, "GET", site.url+"ui/overview", "", "Authorization", "Bearer "+site.key); !strings.Contains(got.body, `"leader":true`) {
		t.Errorf("got %d: %s", got.status, got.body)
	}
	if log := cluster.Nimbus.Stderr(); !strings.Contains(log, site.url) || strings.Contains(log, site.key) {
		t.Errorf("the log should have the address, and not the key:\n%s", log)
	}
}
