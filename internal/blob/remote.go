package blob

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// OpenURL keeps blobs in the bucket at address or, if that is empty, in dir. An address
// is s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION]. It fails unless the bucket can be
// written and read. What dir held before stays readable.
func OpenURL(ctx context.Context, address, dir string, redactor *redact.Redactor) (*Store, error) {
	s, err := Open(dir, redactor)
	if err != nil || address == "" {
		return s, err
	}
	at, err := parseLocation(address)
	if err != nil {
		return nil, err
	}
	keys, err := awsCredentials(redactor)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(at.endpoint.Host, &minio.Options{Creds: keys, Secure: at.endpoint.Scheme == "https", Region: at.region, MaxRetries: 5})
	if err != nil {
		return nil, badAddress("its endpoint is not valid")
	}
	remote := &bucket{client: client, name: at.bucket, prefix: at.prefix}
	if err := remote.probe(ctx); err != nil {
		return nil, err
	}
	s.shelf = moved{shelf: remote, before: s.shelf}
	return s, nil
}

type location struct {
	endpoint               *url.URL
	bucket, prefix, region string
}

// parseLocation never quotes the address, in case there is a key in it.
func parseLocation(address string) (location, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "s3" || parsed.Host == "" {
		return location{}, badAddress("it is not an s3:// address with a bucket")
	}
	options, err := url.ParseQuery(parsed.RawQuery)
	endpoint := cmp.Or(options.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	at := location{bucket: parsed.Host, prefix: strings.Trim(parsed.Path, "/"), region: cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))}
	options.Del("endpoint")
	options.Del("region")
	if err != nil || len(options) > 0 {
		return location{}, badAddress("it takes only the options endpoint and region")
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	at.endpoint, err = url.Parse(endpoint)
	switch {
	case err != nil || at.endpoint.Scheme != "http" && at.endpoint.Scheme != "https" || strings.Trim(at.endpoint.Path, "/") != "":
		return location{}, badAddress("its endpoint must be an http or https address without a path")
	case parsed.User != nil || at.endpoint.User != nil:
		return location{}, badAddress("it must not hold credentials").Then(credentialsHint)
	}
	return at, nil
}

func badAddress(why string) *domain.Problem {
	return domain.Problemf(domain.CodeSettings, "AGENTOS_BLOBS_URL cannot be used: %s", why).
		Then("Write it like s3://bucket/prefix?endpoint=https://ACCOUNT.r2.cloudflarestorage.com&region=auto, or unset it to use the disk.")
}

const credentialsHint = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE for a profile in ~/.aws/credentials."

// awsCredentials reads the usual variables and file once. It never asks a metadata service.
func awsCredentials(redactor *redact.Redactor) (*credentials.Credentials, error) {
	keys, err := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}).GetWithContext(nil)
	if err != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return nil, domain.Problemf(domain.CodeSettings, "the credentials for the bucket in AGENTOS_BLOBS_URL are missing or incomplete").Then(credentialsHint)
	}
	redactor.Add(keys.AccessKeyID)
	redactor.Add(keys.SecretAccessKey)
	redactor.Add(keys.SessionToken)
	return credentials.NewStaticV4(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), nil
}
