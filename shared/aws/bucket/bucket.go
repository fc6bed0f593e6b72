// Package bucket is store.Archive on S3. It is not an API for other programs.
package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Archive implements store.Archive. The bucket must be unversioned, or Delete erases nothing.
type Archive struct {
	client func() *s3.Client
	bucket *string
}

// New calls client on each use and not before, since most uploads never touch the archive.
func New(client func() *s3.Client, bucket string) *Archive {
	return &Archive{client: client, bucket: &bucket}
}

func (a *Archive) Put(ctx context.Context, name string, data []byte) error {
	_, err := a.client().PutObject(ctx, &s3.PutObjectInput{Bucket: a.bucket, Key: &name, Body: bytes.NewReader(data)})
	if err != nil {
		return fmt.Errorf("write archive object %q: %w", name, err)
	}
	return nil
}

// Get needs s3:ListBucket too: without it, S3 calls a missing object a denied one.
func (a *Archive) Get(ctx context.Context, name string) ([]byte, error) {
	var data []byte
	out, err := a.client().GetObject(ctx, &s3.GetObjectInput{Bucket: a.bucket, Key: &name})
	if err == nil {
		defer out.Body.Close()
		data, err = io.ReadAll(out.Body)
	}
	if _, ok := errors.AsType[*types.NoSuchKey](err); ok {
		err = store.ErrNoObject
	}
	if err != nil {
		return nil, fmt.Errorf("read archive object %q: %w", name, err)
	}
	return data, nil
}

func (a *Archive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	input := &s3.ListObjectsV2Input{Bucket: a.bucket, Prefix: &prefix}
	if after != "" {
		input.StartAfter = &after
	}
	var names []string
	for pages := s3.NewListObjectsV2Paginator(a.client(), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list archive objects under %q: %w", prefix, err)
		}
		for _, object := range page.Contents {
			if names = append(names, aws.ToString(object.Key)); len(names) == limit {
				return names, nil
			}
		}
	}
	return names, nil
}

func (a *Archive) Delete(ctx context.Context, name string) error {
	if _, err := a.client().DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: a.bucket, Key: &name}); err != nil {
		return fmt.Errorf("delete archive object %q: %w", name, err)
	}
	return nil
}
