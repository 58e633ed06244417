//go:build go1.25

package server

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

func TestCertificateFollowsItsFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
		_, err := LoadCertificate(certFile, keyFile)
		require.ErrorContains(t, err, certFile)

		issue := func(host string) (key []byte) {
			certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(certFile, certificate, 0o600))
			return key
		}
		require.NoError(t, os.WriteFile(keyFile, issue("first"), 0o600))
		c, err := LoadCertificate(certFile, keyFile)
		require.NoError(t, err)
		served := func() []string {
			time.Sleep(reloadAfter)
			pair, err := c.get(nil)
			require.NoError(t, err)
			return pair.Leaf.DNSNames
		}

		key := issue("second")
		assert.Equal(t, []string{"first"}, served(), "half of a renewal is not served")
		require.NoError(t, os.WriteFile(keyFile, key, 0o600))
		assert.Equal(t, []string{"second"}, served())
	})
}
