package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/settings"
)

const (
	codeUnauthorized = "ORBIT_UNAUTHORIZED"
	codeForbidden    = "ORBIT_FORBIDDEN"
	codeNoEndpoint   = "ORBIT_ENDPOINT_NOT_FOUND"
	codeTooLarge     = "ORBIT_REQUEST_TOO_LARGE"

	// maxBody has room for the longest goal with every character escaped.
	maxBody     = 8 * controller.MaxTextBytes
	bodyTimeout = 30 * time.Second
)

// A call is one request to the API, about one workspace.
type call struct {
	*http.Request
	response  http.ResponseWriter
	workspace *controller.Controller
	server    *Server
}

// An endpoint returns the value to send as JSON, or nil if it has answered itself.
type endpoint func(call) (any, error)

func (s *Server) answer(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(r.URL.Query().Get("workspace"), s.workspaces[0].Name)
		workspace := s.named(name)
		if workspace == nil {
			fail(w, refusal(controller.CodeWorkspaceMissing, "no workspace here is called %q; GET /api/workspaces lists them", name))
		} else if value, err := serve(call{r, w, workspace, s}); err != nil {
			fail(w, err)
		} else if value != nil {
			send(w, http.StatusOK, value)
		}
	}
}

// decode refuses a key that it does not know. Dropping a misspelt "checks" would
// leave the caller believing in them.
func (c call) decode(into any) error {
	deadlines := http.NewResponseController(c.response)
	_ = deadlines.SetReadDeadline(time.Now().Add(bodyTimeout)) // every connection of an http.Server has deadlines
	decoder := json.NewDecoder(http.MaxBytesReader(c.response, c.Body, maxBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return deadlines.SetReadDeadline(time.Time{})
		}
		err = cmp.Or(err, errors.New("something follows the object"))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return refusal(codeTooLarge, "the body is over %d MiB; put the bulk in a file in the project and name that", maxBody>>20)
	}
	return usage("the body must be one JSON object with this endpoint's keys: %s", text.Line(err.Error(), 200))
}

// number reads a count or a record's number, which may be left out.
func number(name, value string, otherwise int) (int, error) {
	if value == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 {
		return 0, usage("%s must be a whole number from 0 up, and %q is not", name, value)
	}
	return n, nil
}

func send(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // with no reader, there is nobody to tell
}

func refusal(code, format string, args ...any) error {
	return &controller.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func usage(format string, args ...any) error { return refusal(controller.CodeUsage, format, args...) }

type failure struct {
	OK      bool   `json:"ok"`
	Message string `json:"message"`
}

func fail(w http.ResponseWriter, err error) { send(w, statusOf(err), failure{Message: err.Error()}) }

func statusOf(err error) int {
	if _, ok := errors.AsType[*settings.Error](err); ok {
		return http.StatusBadRequest
	}
	refused, ok := errors.AsType[*controller.Error](err)
	if !ok {
		return http.StatusInternalServerError
	}
	switch refused.Code {
	case controller.CodeUsage:
		return http.StatusBadRequest
	case codeUnauthorized:
		return http.StatusUnauthorized
	case codeForbidden:
		return http.StatusForbidden
	case codeNoEndpoint, controller.CodeRunNotFound, controller.CodeWorkspaceMissing:
		return http.StatusNotFound
	case codeTooLarge:
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusConflict
}
