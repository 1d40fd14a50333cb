package spec

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Code classifies a failure. The numbers are gRPC's, which the native API
// publishes as well.
type Code int

// The codes that the product returns.
const (
	Canceled           Code = 1  // the caller gave up
	Unknown            Code = 2  // no other code fits
	InvalidArgument    Code = 3  // the request is wrong whatever the state
	DeadlineExceeded   Code = 4  // the caller's time ran out
	NotFound           Code = 5  // a named resource is missing
	AlreadyExists      Code = 6  // the name is taken
	PermissionDenied   Code = 7  // credentials are missing or wrong
	ResourceExhausted  Code = 8  // a quota is used up
	FailedPrecondition Code = 9  // the request is wrong for the present state
	Aborted            Code = 10 // a concurrent change won
	OutOfRange         Code = 11 // a value is past the valid range
	Unimplemented      Code = 12 // the emulator lacks the behaviour
	Internal           Code = 13 // a defect of the emulator
	Unavailable        Code = 14 // the disk failed or the emulator is stopping; a retry may work
	DataLoss           Code = 15 // data cannot be recovered
	Unauthenticated    Code = 16 // the caller is not known
)

// HTTPStatus returns the status that gRPC's convention gives the code.
func (c Code) HTTPStatus() int {
	const clientClosedRequest = 499
	switch c {
	case InvalidArgument, FailedPrecondition, OutOfRange:
		return http.StatusBadRequest
	case PermissionDenied:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case AlreadyExists, Aborted:
		return http.StatusConflict
	case ResourceExhausted:
		return http.StatusTooManyRequests
	case Unauthenticated:
		return http.StatusUnauthorized
	case Canceled:
		return clientClosedRequest
	case Unimplemented:
		return http.StatusNotImplemented
	case Unavailable:
		return http.StatusServiceUnavailable
	case DeadlineExceeded:
		return http.StatusGatewayTimeout
	default:
		return http.StatusInternalServerError
	}
}

// Error is a failure that a user can act on.
type Error struct {
	Code Code
	// Field is the setting at fault, as a dotted Terraform attribute path such
	// as "object_storage.file_prefix". An API gives it its own name with Respell.
	Field string
	// Message is a whole sentence, or the rest of one that Field begins.
	Message string
	// Resource is the path of the resource that is missing or already there.
	Resource string
	// Reason, if set, is a constant by which a program can tell the cause.
	Reason string
	// Remote says that another server failed, not the emulator or its machine.
	Remote bool
	// Injected says that a fault caused it.
	Injected bool

	// Wording is set if Message names a Setting.
	Wording *Wording
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + " " + e.Message
}

// WithSuffix returns a copy of e with text added to its message.
func (e *Error) WithSuffix(text string) *Error {
	longer := *e
	longer.Message += text
	if w := e.Wording; w != nil {
		longer.Wording = &Wording{w.Format + "%s", append(slices.Clip(w.Args), text)}
	}
	return &longer
}

// WithField returns a copy of e that names another field.
func (e *Error) WithField(field string) *Error {
	renamed := *e
	renamed.Field = field
	return &renamed
}

// Errorf returns an error that names no field.
func Errorf(code Code, format string, args ...any) *Error {
	err := &Error{Code: code, Message: fmt.Sprintf(format, args...)}
	if slices.ContainsFunc(args, isSetting) {
		err.Wording = &Wording{format, args}
	}
	return err
}

// Invalid refuses the value of a field. The message continues a sentence that the field's
// name begins: Invalid("ack_deadline_seconds", "is %d; it must be …", 5).
func Invalid(field, format string, args ...any) *Error {
	return Errorf(InvalidArgument, format, args...).WithField(field)
}

// Missing reports that the named resource does not exist.
func Missing(kind Kind, name Name) *Error {
	path := name.Path(kind)
	return &Error{Code: NotFound, Resource: path, Message: fmt.Sprintf("%s %s does not exist", kind, path)}
}

// Duplicate reports that the name is taken. KakaoCloud's clients look for the
// words "duplicate topic".
func Duplicate(kind Kind, name Name) *Error {
	path := name.Path(kind)
	return &Error{Code: AlreadyExists, Resource: path, Message: fmt.Sprintf("duplicate %s: %s already exists", kind, path)}
}

// AsError returns the *Error in err's chain, or else err as an Internal one.
// It returns nil for nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Code: Internal, Message: err.Error()}
}

// HasCode reports whether err is a failure with that code.
func HasCode(err error, code Code) bool {
	return err != nil && AsError(err).Code == code
}

// IsMissing reports whether err says that this very resource does not exist. The
// resource is a Name's Path, or "buckets/NAME".
func IsMissing(err error, resource string) bool {
	return HasCode(err, NotFound) && AsError(err).Resource == resource
}

// Within moves err's field under parent: "data" within "messages[2]" becomes
// "messages[2].data". An error that names no field is returned as it is.
func Within(parent string, err error) error {
	if known := AsError(err); known != nil && known.Field != "" {
		return known.WithField(parent + "." + known.Field)
	}
	return err
}

// EndedEarly returns the error of a call whose context has ended, or nil if it has not.
func EndedEarly(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return Errorf(Canceled, "the call ended early: %v", ctx.Err())
}
