package state

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// filler gives every stored field a value, and notes the types that the state does not own.
type filler struct{ foreign []string }

func (f *filler) fill(value reflect.Value) {
	t := value.Type()
	if t == reflect.TypeFor[time.Time]() {
		value.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
		return
	}
	owned := t.PkgPath() == reflect.TypeFor[State]().PkgPath()
	if !owned && !slices.Contains([]string{"", "io/fs"}, t.PkgPath()) {
		f.foreign = append(f.foreign, t.String())
	}
	switch t.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				f.fill(inner)
			}
		}
	case reflect.Pointer:
		value.Set(reflect.New(t.Elem()))
		f.fill(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(t, 1, 1))
		f.fill(value.Index(0))
	case reflect.Array:
		f.fill(value.Index(0))
	case reflect.Map:
		key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		f.fill(key)
		f.fill(element)
		value.Set(reflect.MakeMap(t))
		value.SetMapIndex(key, element)
	case reflect.String:
		value.SetString("s")
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(1).Convert(t))
	}
}

// Each line of testdata/events.txt is an event's format, its name, and its JSON with every field set.
// A line may gain a field. Any other change to one breaks the journals that exist.
func TestEveryStoredTypeIsOwnedAndPinned(t *testing.T) {
	data, err := os.ReadFile("testdata/events.txt")
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.Split(strings.TrimSpace(string(data)), "\n")
	var stored []string
	for eventType, k := range kindByType {
		var f filler
		event := reflect.New(eventType).Elem()
		f.fill(event)
		if len(f.foreign) > 0 {
			t.Errorf("%s stores %v, which another package declares", eventType, f.foreign)
		}
		written := encoded(t, event.Interface())
		read, err := k.decode(written)
		if err != nil || !reflect.DeepEqual(read, event.Interface()) {
			t.Errorf("%s reads back as %#v, %v", written, read, err)
		}
		stored = append(stored, fmt.Sprintf("%d %s %s", k.format, k.name, written))
	}
	for _, line := range stored {
		if !slices.Contains(pinned, line) {
			t.Errorf("is stored, and not pinned:\n%s", line)
		}
	}
	for _, line := range pinned {
		if !slices.Contains(stored, line) {
			t.Errorf("is pinned, and no longer stored:\n%s", line)
		}
	}
}
