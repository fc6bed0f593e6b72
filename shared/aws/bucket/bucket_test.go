//go:build aws

package bucket_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"

	"github.com/counterfoil/counterfoil/shared/aws/bucket"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/storetest"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

func open(client *s3.Client, name string) store.Archive {
	return bucket.New(func() *s3.Client { return client }, name)
}

// pagesOfTwo stands in for S3's pages of a thousand.
func pagesOfTwo(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("pagesOfTwo",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			if list, ok := in.Parameters.(*s3.ListObjectsV2Input); ok {
				list.MaxKeys = new(int32(2))
			}
			return next.HandleInitialize(ctx, in)
		}), middleware.Before)
}

func TestOnMoto(t *testing.T) {
	services := localaws.StartFor(t)
	storetest.Archive(t, func(t *testing.T) store.Archive {
		stack := services.DeployFor(t, localaws.Options{})
		return open(s3.NewFromConfig(stack.As(localaws.Janitor)), stack.Bucket)
	})

	t.Run("ListFollowsEveryPage", func(t *testing.T) {
		stack := services.DeployFor(t, localaws.Options{})
		archive := open(s3.NewFromConfig(stack.As(localaws.Janitor), s3.WithAPIOptions(pagesOfTwo)), stack.Bucket)
		want := []string{"a", "b", "c", "d", "e"}
		for _, name := range want {
			if err := archive.Put(t.Context(), name, nil); err != nil {
				t.Fatal(err)
			}
		}
		got, err := archive.List(t.Context(), "", "", 0)
		pages := stack.Calls()[localaws.Call{Function: localaws.Janitor, Action: "s3:ListBucket"}]
		if err != nil || !slices.Equal(got, want) || pages != 3 {
			t.Errorf("got %q in %d pages, %v; want %q in 3", got, pages, err, want)
		}
	})

	t.Run("MissingBucketIsNotAMissingObject", func(t *testing.T) {
		_, err := open(s3.NewFromConfig(services.Moto()), "mistyped").Get(t.Context(), "a")
		if err == nil || errors.Is(err, store.ErrNoObject) {
			t.Errorf("got %v, want an error that is not ErrNoObject", err)
		}
	})
}
