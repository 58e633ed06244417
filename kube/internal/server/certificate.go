package server

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// reloadAfter is how old a reading of the files may be when a connection opens.
const reloadAfter = time.Second

// Certificate is a key pair that follows its files. It reads them by name, since a mounted Secret is replaced through links.
type Certificate struct {
	certFile, keyFile string

	mu   sync.Mutex
	pair *tls.Certificate
	read time.Time
}

// LoadCertificate fails if the files do not hold a pair now.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	return c, c.load()
}

func (c *Certificate) load() error {
	c.read = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("the key pair in %s and %s: %w", c.certFile, c.keyFile, err)
	}
	c.pair = &pair
	return nil
}

func (c *Certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= reloadAfter {
		if err := c.load(); err != nil {
			klog.ErrorS(err, "Keeping the last certificate")
		}
	}
	return c.pair, nil
}
