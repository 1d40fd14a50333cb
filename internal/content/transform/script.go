package transform

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const maxCachedPrograms = 32

// scripts runs functions, one at a time.
type scripts struct {
	// programs caches compiled code by its text. A program holds no state: each message
	// gets a new interpreter, so nothing passes from one message to the next.
	programs map[string]*goja.Program
	tokens   jsontext.Decoder
}

func (s *scripts) compile(code string) (*goja.Program, error) {
	if program, ok := s.programs[code]; ok {
		return program, nil
	}
	// With source maps on, a comment in the code makes the parser read a file.
	tree, err := goja.Parse("code", code, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	program, err := goja.CompileAST(tree, false)
	if err != nil {
		return nil, err
	}
	if s.programs == nil || len(s.programs) == maxCachedPrograms {
		s.programs = map[string]*goja.Program{}
	}
	s.programs[code] = program
	return program, nil
}

func (s *scripts) run(j job, message spec.Message) outcome {
	program, err := s.compile(j.Transform.Code)
	if err != nil {
		return failure("does not parse: %v", err)
	}
	vm := goja.New()
	vm.SetParserOptions(parser.WithDisableSourceMaps) // for eval and Function
	vm.SetMaxCallStackSize(MaxCallDepth)
	if strings.Contains(j.Transform.Code, "JSON") {
		speedUpJSON(vm, &s.tokens)
	}
	builtIn := vm.Get(j.Transform.FunctionName)
	if _, err := vm.RunProgram(program); err != nil {
		return thrown(vm, err)
	}
	var result outcome
	if err := protect(vm, func() { result = call(vm, j, message, builtIn) }); err != nil {
		return thrown(vm, err)
	}
	return result
}

// protect runs Go code that may reach the user's getters, and returns what they
// throw. Unlike Runtime.Try it also catches a stack overflow.
func protect(vm *goja.Runtime, body func()) error {
	protected, _ := goja.AssertFunction(vm.ToValue(func(goja.FunctionCall) goja.Value {
		body()
		return goja.Undefined()
	}))
	_, err := protected(goja.Undefined())
	return err
}

// call is given what the function's name meant before the code ran: a built-in
// such as escape, or nil.
func call(vm *goja.Runtime, j job, original spec.Message, builtIn goja.Value) outcome {
	named := vm.Get(j.Transform.FunctionName)
	function, ok := goja.AssertFunction(named)
	if !ok || named.SameAs(builtIn) {
		return outcome{NoFunction: true, Failure: "is not a function of its code"}
	}
	if j.LoadOnly {
		return outcome{}
	}
	data := vm.ToValue(string(original.Data))
	message := vm.NewObject()
	define(message, "data", data)
	define(message, "attributes", stringObject(vm, original.Attributes))
	returned, err := function(goja.Undefined(), message, stringObject(vm, metadata(original)))
	if err != nil {
		return thrown(vm, err)
	}
	if goja.IsNull(returned) {
		return outcome{Dropped: true}
	}
	return readResult(returned, data, original)
}

// metadata lacks the id and the time on a topic, where they are not yet chosen.
func metadata(message spec.Message) map[string]string {
	known := map[string]string{"message_id": message.ID, "ordering_key": message.OrderingKey}
	if !message.PublishTime.IsZero() {
		known["publish_time"] = message.PublishTime.UTC().Format(time.RFC3339)
	}
	maps.DeleteFunc(known, func(_, value string) bool { return value == "" })
	return known
}

func stringObject(vm *goja.Runtime, entries map[string]string) *goja.Object {
	object := vm.NewObject()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		define(object, key, vm.ToValue(entries[key]))
	}
	return object
}

// define makes an own property even of a key such as __proto__. It cannot fail
// on a new object.
func define(object *goja.Object, key string, value goja.Value) {
	_ = object.DefineDataProperty(key, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}

func thrown(vm *goja.Runtime, err error) outcome {
	if _, overflowed := errors.AsType[*goja.StackOverflowError](err); overflowed {
		return failure("nested its calls more than %d deep", MaxCallDepth)
	}
	text := "a value that cannot be shown"
	_ = protect(vm, func() { text = err.Error() }) // The value's toString may throw in turn.
	return failure("threw %s", text)
}

func failure(format string, args ...any) outcome {
	return outcome{Failure: fmt.Sprintf("%.500s", fmt.Sprintf(format, args...))}
}
