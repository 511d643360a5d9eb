package blob

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"agentos/internal/domain"
)

const (
	probeTimeout = 15 * time.Second
	// An upload may take patience, and a second for each slowestRate bytes.
	patience    = time.Minute
	slowestRate = 64 << 10
)

// bucket is a prefix in an S3 bucket, with an object for each blob.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

func (b *bucket) keep(draft *os.File, ref Ref) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience+time.Duration(ref.Size/slowestRate)*time.Second)
	defer cancel()
	return b.put(ctx, ref.Hash, io.NewSectionReader(draft, 0, ref.Size))
}

// put sends one request, which MaxSize allows: the object appears whole or not at all,
// and a crash leaves no parts to pay for. Of the checksums, all stores know MD5.
func (b *bucket) put(ctx context.Context, key string, content *io.SectionReader) error {
	_, err := b.client.PutObject(ctx, b.name, path.Join(b.prefix, key), content, content.Size(),
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true, DisableContentSha256: true})
	return err
}

func (b *bucket) open(hash string) (io.ReadCloser, int64, error) {
	ctx, cancel := context.WithCancel(context.Background())
	content, size, err := b.get(ctx, hash)
	if err != nil {
		cancel()
		return nil, 0, err
	}
	return download{content, cancel}, size, nil
}

// get goes through Core, since the client's own GetObject sends nothing until the first read.
func (b *bucket) get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	content, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, path.Join(b.prefix, key), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return content, info.Size, err
}

// download gives up on a read that stalls.
type download struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (d download) Read(p []byte) (int, error) {
	defer time.AfterFunc(patience, d.cancel).Stop()
	return d.ReadCloser.Read(p)
}

func (d download) Close() error {
	defer d.cancel()
	return d.ReadCloser.Close()
}

// probe writes and reads an object, so that a wrong setting stops the start and not a run.
func (b *bucket) probe(ctx context.Context) error {
	const key, text = "probe", "AgentOS keeps blobs here.\n"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := b.put(ctx, key, io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))); err != nil {
		return b.unusable("write to", err)
	}
	content, _, err := b.get(ctx, key)
	if err != nil {
		return b.unusable("read from", err)
	}
	return content.Close()
}

func (b *bucket) unusable(action string, err error) error {
	next := "Check the bucket, the endpoint and the region in AGENTOS_BLOBS_URL."
	switch answer := minio.ToErrorResponse(err); {
	case answer.Code == minio.NoSuchBucket:
		next = "Create the bucket, or correct its name in AGENTOS_BLOBS_URL."
	case answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized:
		next = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that the key may put and get objects there."
	}
	cause := strings.TrimSuffix(err.Error(), ".")
	return domain.Problemf(domain.CodeSettings, "cannot %s the bucket %q at %s: %s", action, b.name, b.client.EndpointURL().Host, cause).Then("%s", next)
}

func (b *bucket) written(hash string) (time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	info, err := b.client.StatObject(ctx, b.name, path.Join(b.prefix, hash), minio.StatObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return time.Time{}, nil
	}
	return info.LastModified, err
}

func (b *bucket) remove(hash string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, hash), minio.RemoveObjectOptions{})
}
