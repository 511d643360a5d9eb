package target

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"agentos/internal/domain"
)

// BundlePaths are where distributions keep their trusted certificates. A sandbox has them all.
var BundlePaths = []string{
	CABundle, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", "/etc/pki/tls/cert.pem",
}

// ReadBundle returns the system's certificates and the operator's. Both are
// needed, since an operator's file often holds only a company's own.
func ReadBundle(operators string) ([]byte, error) {
	var bundle []byte
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	if i := slices.IndexFunc(BundlePaths, exists); i >= 0 && BundlePaths[i] != operators {
		bundle, _ = readCertificates(BundlePaths[i]) // a machine may have none
	}
	if operators == "" {
		return bundle, nil
	}
	own, err := readCertificates(operators)
	if err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "cannot use the certificates in %s: %v", operators, err).
			Then("Point SSL_CERT_FILE and its like at a PEM bundle, or unset them.")
	}
	return append(bundle, own...), nil
}

// readCertificates leaves out all else, because a PEM file may also hold a private key.
func readCertificates(path string) ([]byte, error) {
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var certificates []byte
	for _, block := range bytes.Split(content, []byte(begin))[1:] {
		if body, _, complete := bytes.Cut(block, []byte(end)); complete {
			certificates = append(certificates, begin+string(body)+end+"\n"...)
		}
	}
	if certificates == nil {
		return nil, errors.New("it holds none")
	}
	return certificates, nil
}
