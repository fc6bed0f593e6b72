package summary

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestRulesAsPeopleSaveThem(t *testing.T) {
	want := Rules{MaxSteps: 500, Off: []Rule{ClockBackwards}}
	for _, text := range []string{
		`{"maxSteps":500,"off":["clock_backwards"]}`,
		"\uFEFF{\r\n  \"maxSteps\": 500.0,\r\n  \"off\": [\"clock_backwards\"]\r\n}\r\n",
	} {
		if got, err := ParseRules([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestAMistakeInTheRulesIsNamed(t *testing.T) {
	for text, cause := range map[string]string{
		`{"maxStep":500}`:                        `there is no setting "maxStep"; there are off, maxSteps`,
		`{"maxSteps":"500"}`:                     `maxSteps cannot be "500"`,
		`{"maxSteps":1.5}`:                       "maxSteps cannot be 1.5",
		`{"maxSteps":-1}`:                        "negative",
		`{"maxFailedShare":50}`:                  "a fraction up to 1",
		`{"off":["too_many"]}`:                   `"too_many", which is not one of`,
		`{"denyTargets":"a.test"}`:               `denyTargets cannot be "a.test"; it takes a list of texts`,
		`{"denyTargets":[" "]}`:                  "would match every target",
		`{}{}`:                                   "line 1",
		" \r\n":                                  "write {} for the defaults",
		`null`:                                   "one JSON object",
		`{"maxSteps":null}`:                      "maxSteps cannot be null; it takes a whole number",
		`{"denyTargets":["a"],"denyTargets":[]}`: "given twice",
	} {
		if _, err := ParseRules([]byte(text)); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s gives %v, which does not say %s", text, err, cause)
		}
	}
}
