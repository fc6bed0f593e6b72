package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/cmd/internal/catalogfile"
	"github.com/counterfoil/counterfoil/examples"
	"github.com/counterfoil/counterfoil/shared/service"
)

// applyExamples declares the kinds and the meters of every example catalog.
func (b *backOffice) applyExamples(ctx context.Context) error {
	files, err := examples.Catalogs.ReadDir(".")
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := b.apply(ctx, file.Name()); err != nil {
			return fmt.Errorf("apply examples/%s: %w", file.Name(), err)
		}
	}
	return nil
}

func (b *backOffice) apply(ctx context.Context, name string) error {
	text, err := examples.Catalogs.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := catalogfile.Read(bytes.NewReader(text))
	if err != nil {
		return err
	}
	steps, err := file.Plan(ctx, b.admin)
	if err != nil {
		return err
	}
	return catalogfile.Apply(ctx, b.admin, steps)
}

// tidy has the janitor do all that is due, such as counting what is stored for a new meter.
func (b *backOffice) tidy(ctx context.Context) error {
	for janitor := service.Janitor(b.config); ; {
		if report, err := janitor.Pass(ctx, time.Now()); err != nil || !report.More {
			return err
		}
	}
}

func (d *demo) keepTidy(ctx context.Context) error {
	for {
		if err := d.pause(ctx, 20*time.Second); err != nil {
			return err
		}
		if err := d.tidy(ctx); err != nil {
			return err
		}
	}
}
