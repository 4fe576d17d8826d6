package ledger

import (
	"reflect"
	"testing"

	"baton/schema"
)

func TestAPulledChangeToAnyFieldShows(t *testing.T) {
	for field := range reflect.TypeFor[schema.Spec]().Fields() {
		if field.Anonymous { // the task's place in the file
			continue
		}
		var spec schema.Spec
		value := reflect.ValueOf(&spec).Elem().FieldByIndex(field.Index)
		if value.Kind() == reflect.String {
			value.SetString("x")
		} else {
			value.Set(reflect.ValueOf([]string{"x"}))
		}
		if got := fieldsOf(&spec); len(got) != 1 {
			t.Errorf("with %s set, the fields are %q", field.Name, got)
		}
	}
}
