package openapi

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
)

const version3 = `
openapi: 3.0
servers: [{url: "https://{region}.example.test/v1", variables: {region: {default: eu}}}]
x-string: &string {type: string}
paths:
  x-note: ignored
  /empty:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      parameters:
        - {name: id, in: query, schema: *string}
        - {name: tags, in: query, schema: {type: array}}
        - {name: flat, in: query, explode: false, schema: {type: array}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: X-Trace, in: header, schema: *string}
        - {name: theme, in: cookie}
    put:
      operationId: save
      requestBody: {content: {application/xml: {}, application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    post:
      operationId: save
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
    patch: {requestBody: {required: true, content: {multipart/form-data: {}}}}
    delete: {parameters: [{$ref: "other.yaml#/p"}]}
components:
  parameters:
    id: {name: id, in: path, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
  schemas:
    Pet:
      required: [serial, born]
      properties:
        serial: {readOnly: true}
        born: {<<: *string, enum: [2020-01-01], nullable: true}
        parent: {$ref: "#/components/schemas/Pet"}
`

const version2 = `{
	"swagger": "2.0", "host": "example.test", "basePath": "\/api", "schemes": ["http", "https"],
	"paths": {"/pets": {
		"get": {"operationId": "list", "parameters": [
			{"name": "a", "in": "query", "type": "array", "required": true},
			{"name": "b", "in": "query", "type": "array", "collectionFormat": "multi"}]},
		"put": {"operationId": "put", "parameters": [{"name": "pet", "in": "body", "schema": {"type": "object"}}]},
		"post": {"operationId": "form", "parameters": [
			{"name": "name", "in": "formData", "type": "string"}, {"name": "photo", "in": "formData", "type": "file"}]}}}}`

func parse(t *testing.T, source string) (*Document, map[string]*Operation) {
	t.Helper()
	document, err := Parse(source, nil)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]*Operation{}
	for _, op := range document.Operations {
		byName[op.Name] = op
	}
	return document, byName
}

func TestRequests(t *testing.T) {
	for _, c := range []struct{ source, name, args, want string }{
		{version3, "get_pets_id", `{"path_id":9007199254740993,"query_id":"a&b","tags":[1,2],"flat":[1,2],"filter":{"k":true},"where":{"n":1}}`,
			"GET https://eu.example.test/v1/pets/9007199254740993?filter[k]=true&flat=1,2&id=a&b&tags=1&tags=2&where={\"n\":1}  "},
		{version3, "save", `{"id":1,"body":{"a":"b c"}}`, "POST https://eu.example.test/v1/pets/1 " + formType + " a=b+c"},
		{version3, "save_2", `{"id":1,"body":{"born":null}}`, `PUT https://eu.example.test/v1/pets/1 application/json {"born":null}`},
		{version3, "get_pets_id", `{"path_id":1,"X-Trace":"a\r\nB: c"}`, `argument "X-Trace" is a header`},
		{version3, "save", `{"id":"a/../b"}`, `argument "id" is part of the path`},
		{version2, "list", `{"a":[1,2],"b":[3,4]}`, "GET https://example.test/api/pets?a=1,2&b=3&b=4  "},
		{version2, "put", `{"body":{"a":1}}`, `PUT https://example.test/api/pets application/json {"a":1}`},
		{version2, "form", `{"name":"x"}`, "POST https://example.test/api/pets " + formType + " name=x"},
	} {
		document, operations := parse(t, c.source)
		base, _ := url.Parse(document.Server)
		request, err := operations[c.name].Request(t.Context(), base, []byte(c.args))
		got := fmt.Sprint(err)
		if err == nil {
			address, _ := url.QueryUnescape(request.URL.String())
			body, _ := io.ReadAll(request.Body)
			got = fmt.Sprintf("%s %s %s %s", request.Method, address, request.Header.Get("Content-Type"), body)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s:\n got %s\nwant %s", c.name, c.args, got, c.want)
		}
	}
}

func TestSchemasAndSkippedOperations(t *testing.T) {
	document, operations := parse(t, version3)
	const want = `{"additionalProperties":false,"properties":{"body":{"properties":{"born":{"anyOf":[{"enum":["2020-01-01"],"type":"string"},{"type":"null"}]},` +
		`"parent":{}},"required":["born"]},"id":{"exclusiveMinimum":0,"type":"integer"}},"required":["id"],"type":"object"}`
	if got := string(operations["save_2"].Schema); got != want {
		t.Errorf("schema = %s", got)
	}
	if s := document.Skipped; len(s) != 2 || !strings.Contains(s[0], "multipart/form-data") || !strings.Contains(s[1], "other.yaml") {
		t.Errorf("skipped = %q", s)
	}
}

func TestReferencesThatMultiplyAreCutShort(t *testing.T) {
	var source strings.Builder
	source.WriteString("openapi: 3.1.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/s0'}}}}}}}\n")
	for level := range 30 {
		fmt.Fprintf(&source, "s%d:\n  properties:\n", level)
		for field := range 10 {
			fmt.Fprintf(&source, "    f%d: {$ref: '#/s%d'}\n", field, level+1)
		}
	}
	_, operations := parse(t, source.String())
	if schema := operations["post_a"].Schema; len(schema) > maxSchemaBytes || !strings.Contains(string(schema), "f9") {
		t.Errorf("the schema has %d bytes: %.100s", len(schema), schema)
	}
}

func TestBadDocuments(t *testing.T) {
	for source, want := range map[string]string{
		"":              "not an OpenAPI document",
		"<html></html>": "not an OpenAPI document",
		"a: b\nc: [":    "line 2",
		"a: &a [*a,*a]": "expand too far",
	} {
		if _, err := Parse(source, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(version3, `{"id":"@a/b","path_id":1}`)
	f.Add(version2, `{"a":[{}]}`)
	base := &url.URL{Scheme: "https", Host: "example.test"}
	f.Fuzz(func(t *testing.T, source, args string) {
		document, err := Parse(source, nil)
		if err != nil {
			return
		}
		for _, op := range document.Operations {
			if request, err := op.Request(t.Context(), base, []byte(args)); err == nil && request.URL.Host != base.Host {
				t.Fatalf("the request goes to %s", request.URL)
			}
		}
	})
}
