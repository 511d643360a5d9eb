package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"time"
)

// authority signs the certificates that one sandbox is shown for its registries. Its key never leaves memory.
type authority struct {
	once sync.Once
	key  *ecdsa.PrivateKey
	root *x509.Certificate
	err  error
}

// Certificate returns, as PEM, the root that the sandbox must trust to reach its registries.
func (d *Door) Certificate() ([]byte, error) {
	if err := d.authority.prepare(); err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.authority.root.Raw}), nil
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), BasicConstraintsValid: true}
}

func (a *authority) prepare() error {
	a.once.Do(func() {
		if a.key, a.err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); a.err != nil {
			return
		}
		root := template("AgentOS sandbox authority")
		root.IsCA, root.KeyUsage = true, x509.KeyUsageCertSign
		der, signErr := x509.CreateCertificate(rand.Reader, root, root, a.key.Public(), a.key)
		a.root, a.err = x509.ParseCertificate(der)
		a.err = errors.Join(signErr, a.err)
	})
	return a.err
}

func (a *authority) issue(host string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err = errors.Join(err, a.prepare()); err != nil {
		return tls.Certificate{}, err
	}
	leaf := template("AgentOS gateway")
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.root, key.Public(), a.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
