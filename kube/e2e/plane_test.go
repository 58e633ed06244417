//go:build e2e && linux

// Package e2e tests the extender and the plugin against real etcd, kube-apiserver and kube-scheduler on loopback,
// with the RBAC, webhook and scheduler configuration of ../deploy. Run it with make e2e.
package e2e

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const adminToken = "admin"

// plane is shared by the tests, which run one at a time and each leave it empty.
var plane controlPlane

type controlPlane struct {
	bin, dir, command, extender, scheduler string
	// One certificate for 127.0.0.1 serves the API server and the extender.
	certFile, keyFile string
	certPEM           []byte
	http              *http.Client

	etcdAddress, address, webhookAddress string
	etcd, apiServer                      *process
	// token is the shipped service account's, under which the extender and kube-scheduler run.
	token string
}

func TestMain(m *testing.M) {
	code, err := 1, plane.start()
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "starting the control plane:", err)
	}
	plane.apiServer.kill()
	plane.etcd.kill()
	os.RemoveAll(plane.dir)
	os.Exit(code)
}

func (p *controlPlane) start() (err error) {
	if p.bin = os.Getenv("ACCELFIT_CONTROL_PLANE"); p.bin == "" {
		return errors.New("$ACCELFIT_CONTROL_PLANE must name the folder with etcd, kube-apiserver, kube-scheduler and kubectl: run make e2e")
	}
	if p.dir, err = os.MkdirTemp("", "accelfit-e2e-"); err != nil {
		return err
	}
	p.etcdAddress, p.address, p.webhookAddress = freeAddress(), freeAddress(), freeAddress()
	for _, step := range []func() error{p.build, p.makeCredentials, p.startEtcd, p.startAPIServer, p.deploy, connect} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (p *controlPlane) build() error {
	p.command, p.extender, p.scheduler = filepath.Join(p.dir, "accelfit"), filepath.Join(p.dir, "accelfit-extender"), filepath.Join(p.dir, "accelfit-scheduler")
	return together([]string{"../../cmd/accelfit", "../cmd/accelfit-extender", "../plugin/cmd/accelfit-scheduler"}, func(folder string) error {
		_, err := output(exec.Command("go", "build", "-C", folder, "-ldflags=-s -w", "-o", p.dir))
		return err
	})
}

func (p *controlPlane) makeCredentials() error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	p.certPEM, p.certFile, p.keyFile = certPEM, filepath.Join(p.dir, "tls.crt"), filepath.Join(p.dir, "tls.key")
	p.http, err = rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: certPEM}, Timeout: patience})
	return errors.Join(err, os.WriteFile(p.certFile, certPEM, 0o600), os.WriteFile(p.keyFile, keyPEM, 0o600),
		os.WriteFile(filepath.Join(p.dir, "tokens"), []byte(adminToken+",admin,admin,system:masters\n"), 0o600),
		p.writeKubeconfig(filepath.Join(p.dir, "admin"), p.address, adminToken))
}

func (p *controlPlane) writeKubeconfig(path, address, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: "https://" + address, CertificateAuthorityData: p.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"e2e": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "e2e"}},
		CurrentContext: "e2e",
	}, path)
}

func (p *controlPlane) startEtcd() (err error) {
	client, peer := "http://"+p.etcdAddress, "http://"+freeAddress()
	p.etcd, err = start(p.dir, "ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH, filepath.Join(p.bin, "etcd"), "--data-dir", filepath.Join(p.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	return err
}

func (p *controlPlane) startAPIServer() (err error) {
	host, port, _ := net.SplitHostPort(p.address)
	p.apiServer, err = start(p.dir, filepath.Join(p.bin, "kube-apiserver"), "--etcd-servers", "http://"+p.etcdAddress,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", p.certFile, "--tls-private-key-file", p.keyFile, "--cert-dir", p.dir,
		"--token-auth-file", filepath.Join(p.dir, "tokens"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://"+host, "--service-account-key-file", p.keyFile, "--service-account-signing-key-file", p.keyFile,
		// With no controller manager, nothing would create accounts or lift taints. A quota binds only once a test fills in its status.
		"--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition", "--allow-privileged")
	if err == nil && (!holds(func() bool { return p.apiServer.ended() || answersOK(p.address, "/readyz") }) || p.apiServer.ended()) {
		return fmt.Errorf("the API server is not ready\n%s\n%s", p.etcd.tail(), p.apiServer.tail())
	}
	return err
}

func answersOK(address, path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+path, nil) // the URL is sound
	response, err := plane.http.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (p *controlPlane) kubectl(args ...string) (string, error) {
	args = append([]string{"--kubeconfig", filepath.Join(p.dir, "admin"), "--cache-dir", filepath.Join(p.dir, "cache")}, args...)
	return output(exec.Command(filepath.Join(p.bin, "kubectl"), args...))
}

// deploy applies the shipped manifests. No Service routes here, so the webhook is then pointed at a port.
func (p *controlPlane) deploy() (err error) {
	webhook := fmt.Sprintf(`[{"op":"replace","path":"/webhooks/0/clientConfig","value":{"url":"https://%s/webhook","caBundle":%q}}]`,
		p.webhookAddress, base64.StdEncoding.EncodeToString(p.certPEM))
	for _, args := range [][]string{
		{"apply", "--validate=strict", "-k", "../deploy"},
		{"patch", "mutatingwebhookconfiguration", "accelfit", "--type=json", "-p", webhook},
		{"create", "namespace", "team-a"},
		{"create", "priorityclass", "urgent", "--value=1000"},
	} {
		if _, err := p.kubectl(args...); err != nil {
			return err
		}
	}
	p.token, err = p.kubectl("create", "token", "accelfit-scheduler", "--namespace=accelfit", "--duration=2h")
	return err
}
