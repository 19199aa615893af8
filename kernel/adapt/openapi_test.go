package adapt

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel"
)

const notesAPI = `openapi: 3.0.3
servers: [{url: /v1}]
paths:
  /notes/{id}:
    parameters: [{name: id, in: path, schema: {type: string}}]
    get: {operationId: read}
    put:
      operationId: write
      parameters: [{name: X-Key, in: header, required: true, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {required: [title]}}}}
`

func TestOpenAPI(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" {
			t.Error("the key reached another origin")
		}
		fmt.Fprint(w, notesAPI)
	}))
	defer elsewhere.Close()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/openapi.yaml":
			fmt.Fprint(w, notesAPI)
		case "/foreign.yaml":
			fmt.Fprint(w, strings.Replace(notesAPI, "/v1", `"`+elsewhere.URL+`"`, 1))
		case "/v1/notes/absent":
			http.Error(w, "no such note", http.StatusNotFound)
		case "/v1/notes/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case "/v1/notes/huge":
			fmt.Fprint(w, strings.Repeat("a", maxResult+1))
		case "/v1/notes/empty":
			w.WriteHeader(http.StatusNoContent)
		case "/v1/notes/json":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"a":1}`)
		default:
			fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("X-Key"), " ", string(body))
		}
	}))
	defer api.Close()
	key := map[string]string{"x-key": "secret"}
	saved := tempFile(t, "api.yaml", "\ufeff"+strings.ReplaceAll(notesAPI, "\n", "\r\n"))
	e := with(t,
		Spec{Name: "api", Kind: OpenAPI, Spec: api.URL + "/openapi.yaml", Headers: key},
		Spec{Name: "file", Kind: OpenAPI, Spec: saved, BaseURL: api.URL + "/v2/"},
		Spec{Name: "mirror", Kind: OpenAPI, Spec: elsewhere.URL, BaseURL: api.URL, Headers: key},
		Spec{Name: "foreign", Kind: OpenAPI, Spec: api.URL + "/foreign.yaml", Headers: key},
		Spec{Name: "nowhere", Kind: OpenAPI, Spec: saved},
	)
	if tools := toolsOf(t, e); tools["api__read"].Writes || !tools["api__write"].Writes {
		t.Errorf("tools = %+v", tools)
	}
	returns(t, e, "api__write", `{"id":"a/b?c","body":{"title":"t"}}`, `PUT /v1/notes/a%2Fb%3Fc secret {"title":"t"}`)
	returns(t, e, "file__read", `{"id":"1"}`, "GET /v2/notes/1  ")
	returns(t, e, "mirror__read", `{"id":"1"}`, "GET /notes/1 secret ")
	returns(t, e, "api__read", `{"id":"empty"}`, "HTTP 204 No Content")
	if value := succeeds(t, e, "api__read", `{"id":"json"}`).Value; string(value) != `{"a":1}` {
		t.Errorf("value = %s", value)
	}
	fails(t, e, "api__write", `{"id":"1","body":{}}`, kernel.CodeBadArguments, "title")
	fails(t, e, "api__read", `{"id":".."}`, kernel.CodeBadArguments, `argument "id"`)
	fails(t, e, "api__read", `{"id":"absent"}`, CodeToolFailed, "404 Not Found\nno such note")
	fails(t, e, "api__read", `{"id":"huge"}`, CodeTooLarge, "")
	fails(t, e, "api__read", `{"id":"moved"}`, CodeDied, "another origin")
	fails(t, e, "foreign__read", `{"id":"1"}`, CodeUnavailable, "set baseURL")
	fails(t, e, "nowhere__read", `{"id":"1"}`, CodeUnavailable, "set baseURL")
}
