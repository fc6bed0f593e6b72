package functions

import (
	"os/exec"
	"strings"
	"testing"
)

func TestNoFunctionLinksSQLiteParquetOrTestTools(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "./...").Output()
	if err != nil || !strings.Contains(string(output), "shared/aws/dynamo") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for path := range strings.FieldsSeq(string(output)) {
		if strings.Contains(path, "sqlite") || strings.Contains(path, "parquet") || strings.Contains(path, "prometheus") || strings.Contains(path, "counterfoil/tools/") || path == "testing" {
			t.Errorf("a function links %s", path)
		}
	}
}

func TestOnlyTheQueryFunctionLinksOpenIDConnect(t *testing.T) {
	for function, wanted := range map[string]bool{"query": true, "batchappend": false} {
		output, err := exec.Command("go", "list", "-deps", "./"+function).Output()
		if linked := strings.Contains(string(output), "go-oidc") || strings.Contains(string(output), "x/oauth2"); err != nil || linked != wanted {
			t.Errorf("%s links it: %v, %v", function, linked, err)
		}
	}
}
