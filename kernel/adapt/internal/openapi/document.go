// Package openapi reads OpenAPI 3 and Swagger 2 documents as lists of
// operations, each with one JSON Schema for all its arguments, and builds their
// HTTP requests. It follows only references into the document itself.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orbit/orbit/kernel/adapt/internal/pointer"
)

const maxOperations = 2000

// A Document is an API's description.
type Document struct {
	Server     string // may be relative to the document
	Operations []*Operation
	Skipped    []string // why each of the other operations is left out
}

type parser struct {
	root     object
	swagger  bool
	supplied []string
}

// Parse reads a document in JSON or YAML. The supplied headers are those that
// the caller sets itself, so they are not asked for as arguments.
func Parse(source string, supplied []string) (*Document, error) {
	decoded, err := decode(source)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON or YAML: %w", err)
	}
	root := as[object](decoded)
	p := parser{root: root, swagger: strings.HasPrefix(fmt.Sprint(root["swagger"]), "2")}
	if !p.swagger && !strings.HasPrefix(fmt.Sprint(root["openapi"]), "3") {
		return nil, errors.New(`not an OpenAPI document: it has neither "openapi: 3.x" nor "swagger: 2.0"`)
	}
	// OpenAPI says to ignore parameters that describe the first three.
	p.supplied = append([]string{"Accept", "Content-Type", "Authorization", "Host", "Content-Length"}, supplied...)

	document, named := &Document{Server: p.server()}, map[string]bool{}
	paths := as[object](root["paths"])
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if !strings.HasPrefix(path, "/") {
			continue // an extension
		}
		item, err := p.follow(paths[path])
		if err != nil {
			document.Skipped = append(document.Skipped, fmt.Sprintf("%s is left out: %v", path, err))
		}
		for _, method := range []string{"get", "head", "options", "post", "put", "patch", "delete"} {
			if as[object](item[method]) == nil {
				continue
			}
			op, err := p.operation(method, path, item)
			if err != nil {
				document.Skipped = append(document.Skipped, fmt.Sprintf("%s %s is left out: %v", strings.ToUpper(method), path, err))
				continue
			}
			for stem, n := op.Name, 2; named[op.Name]; n++ {
				op.Name = fmt.Sprintf("%s_%d", stem, n)
			}
			named[op.Name] = true
			if document.Operations = append(document.Operations, op); len(document.Operations) > maxOperations {
				return nil, fmt.Errorf("it has more than %d operations; keep those that are needed", maxOperations)
			}
		}
	}
	return document, nil
}

func (p parser) server() string {
	if p.swagger {
		host, path := as[string](p.root["host"]), cmp.Or(as[string](p.root["basePath"]), "/")
		schemes := as[[]any](p.root["schemes"])
		switch {
		case host == "":
			return path
		case len(schemes) == 0:
			return "//" + host + path // the document's own scheme
		case slices.Contains(schemes, any("https")):
			return "https://" + host + path
		}
		return "http://" + host + path
	}
	servers := as[[]any](p.root["servers"])
	if len(servers) == 0 {
		return "/"
	}
	server := as[object](servers[0])
	address := as[string](server["url"])
	for name, variable := range as[object](server["variables"]) {
		address = strings.ReplaceAll(address, "{"+name+"}", fmt.Sprint(as[object](variable)["default"]))
	}
	return cmp.Or(address, "/")
}

// follow returns the object that value is, or refers to.
func (p parser) follow(value any) (object, error) {
	for range 16 {
		ref, isRef := as[object](value)["$ref"].(string)
		if !isRef {
			return as[object](value), nil
		}
		var found bool
		if value, found = pointer.Resolve(p.root, ref); !found {
			return nil, fmt.Errorf("$ref %q does not point into this document; bundle it into one file", ref)
		}
	}
	return nil, errors.New("its $ref loops")
}
