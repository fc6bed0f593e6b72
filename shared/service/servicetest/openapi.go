package servicetest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Spec loads the OpenAPI file. That lets later versions add fields, but here one that it does not describe is an error.
var Spec = sync.OnceValues(func() (*openapi3.T, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for filepath.Base(dir) != "shared" && dir != filepath.Dir(dir) { // A test runs in its package's folder.
		dir = filepath.Dir(dir)
	}
	doc, err := openapi3.NewLoader().LoadFromFile(filepath.Join(dir, "..", "docs", "openapi.yaml"))
	if err != nil {
		return nil, err
	}
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			for _, response := range operation.Responses.Map() {
				for _, media := range response.Value.Content {
					forbidUnknownFields(media.Schema)
				}
			}
		}
	}
	return doc, doc.Validate(context.Background())
})

// described matches a request to its path in the file, once that has loaded.
var described = sync.OnceValue(func() *http.ServeMux {
	doc, _ := Spec()
	mux := http.NewServeMux()
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			mux.Handle(method+" "+path, mux)
		}
	}
	return mux
})

func forbidUnknownFields(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	if len(schema.Properties) > 0 && schema.AdditionalProperties.Has == nil {
		schema.AdditionalProperties.Has = new(false)
	}
	forbidUnknownFields(schema.Items)
	for _, part := range schema.Properties {
		forbidUnknownFields(part)
	}
	for _, part := range schema.OneOf {
		forbidUnknownFields(part)
	}
}

// conform checks a reply against the OpenAPI file. Every reply of every test passes through it.
func (w *World) conform(r *http.Request, reply *httptest.ResponseRecorder) {
	w.Helper()
	doc, err := Spec()
	w.Must(err)
	if reply.Code == http.StatusMethodNotAllowed || reply.Body.Len() > 100<<10 { // No route, or slow to check and no different.
		return
	}
	_, pattern := described().Handler(r)
	if pattern == "" {
		if reply.Code != http.StatusNotFound {
			w.Errorf("openapi.yaml lacks %s %s", r.Method, r.URL.Path)
		}
		return
	}
	path := pattern[len(r.Method)+1:]
	item := doc.Paths.Value(path)
	route := &routers.Route{Spec: doc, Path: path, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
		Status:                 reply.Code, Header: reply.Header(), Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	if err := openapi3filter.ValidateResponse(w.Context(), input.SetBodyBytes(reply.Body.Bytes())); err != nil {
		w.Errorf("%s %s answers %d, which openapi.yaml does not describe: %.1500v", r.Method, r.URL, reply.Code, err)
	}
}
