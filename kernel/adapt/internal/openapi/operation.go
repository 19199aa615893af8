package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

const formType = "application/x-www-form-urlencoded"

// An Operation is one method on one path.
type Operation struct {
	Name, Description string
	// Schema has a property for each parameter, and "body" for the request body.
	Schema       json.RawMessage
	method, path string
	parameters   []parameter
}

// ReadOnly reports whether HTTP calls the operation's method safe.
func (o *Operation) ReadOnly() bool {
	return o.method == http.MethodGet || o.method == http.MethodHead || o.method == http.MethodOptions
}

type parameter struct {
	argument    string // its name in the schema
	name, in    string // in is path, query, header, formData or body
	description string
	required    bool
	schema      any
	mediaType   string // of a body, or of a parameter that is sent as JSON
	delimiter   string // between an array's items; "" repeats the parameter
	deep        bool   // an object is sent as name[key]=value
}

func (p parser) operation(method, path string, item object) (*Operation, error) {
	source := as[object](item[method])
	op := &Operation{method: strings.ToUpper(method), path: path}
	words := strings.FieldsFunc(method+path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	op.Name = cmp.Or(as[string](source["operationId"]), strings.Join(words, "_"))
	summary := cmp.Or(as[string](source["summary"]), op.method+" "+path)
	op.Description = strings.TrimSpace(summary + "\n" + as[string](source["description"]))

	declared, err := p.parameters(source, item)
	if err != nil {
		return nil, err
	}
	uses, unfilled := map[string]int{}, path
	for _, param := range declared {
		switch reason := param.unsupported(); {
		case reason != "" && param.required:
			return nil, fmt.Errorf("it needs %s", reason)
		case reason != "":
		case param.in == "header" && slices.ContainsFunc(p.supplied, func(name string) bool { return strings.EqualFold(name, param.name) }):
		default:
			op.parameters = append(op.parameters, param)
			uses[param.name]++
		}
	}
	for i := range op.parameters {
		param := &op.parameters[i]
		if param.argument = param.name; uses[param.name] > 1 && param.in != "body" {
			param.argument = param.in + "_" + param.name
		}
		if param.in == "path" {
			unfilled = strings.ReplaceAll(unfilled, "{"+param.name+"}", "")
		}
	}
	if strings.Contains(unfilled, "{") {
		return nil, errors.New("a parameter in its path is not declared")
	}
	op.Schema, err = p.argumentSchema(op.parameters)
	return op, err
}

// parameters lists an operation's own, those of its path that it does not
// override, and its body.
func (p parser) parameters(source, item object) ([]parameter, error) {
	consumes := as[[]any](p.root["consumes"])
	if own, set := source["consumes"]; set {
		consumes = as[[]any](own)
	}
	var all []parameter
	seen := map[[2]string]bool{}
	for _, entry := range slices.Concat(as[[]any](source["parameters"]), as[[]any](item["parameters"])) {
		fields, err := p.follow(entry)
		if err != nil {
			return nil, err
		}
		param := p.parameter(fields, consumes)
		if key := [2]string{param.in, param.name}; !seen[key] {
			seen[key] = true
			all = append(all, param)
		}
	}
	body, err := p.follow(source["requestBody"])
	if content := as[object](body["content"]); len(content) > 0 {
		mediaType := bestType(slices.Sorted(maps.Keys(content)))
		all = append(all, parameter{
			name: "body", in: "body", description: as[string](body["description"]), required: as[bool](body["required"]),
			schema: as[object](content[mediaType])["schema"], mediaType: mediaType,
		})
	}
	return all, err
}

func (p parser) parameter(fields object, consumes []any) parameter {
	param := parameter{name: as[string](fields["name"]), in: as[string](fields["in"]), description: as[string](fields["description"]), schema: fields["schema"]}
	param.required = as[bool](fields["required"]) || param.in == "path"
	var types []string
	for _, mediaType := range consumes {
		types = append(types, as[string](mediaType))
	}
	switch {
	case param.in == "body":
		param.name, param.mediaType = "body", bestType(types)
	case p.swagger:
		param.schema = fields
		delimiters := map[string]string{"": ",", "csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|"}
		param.delimiter = delimiters[as[string](fields["collectionFormat"])]
		if param.in == "formData" && (fields["type"] == "file" || slices.Equal(types, []string{"multipart/form-data"})) {
			param.mediaType = "multipart/form-data"
		}
	case len(as[object](fields["content"])) > 0:
		content := as[object](fields["content"])
		param.mediaType = bestType(slices.Sorted(maps.Keys(content)))
		param.schema = as[object](content[param.mediaType])["schema"]
	default:
		style := as[string](fields["style"])
		param.deep = style == "deepObject"
		param.delimiter = cmp.Or(map[string]string{"spaceDelimited": " ", "pipeDelimited": "|"}[style], ",")
		explode, set := fields["explode"].(bool)
		if param.in == "query" && (explode || !set && param.delimiter == ",") {
			param.delimiter = ""
		}
		if style == "label" || style == "matrix" {
			param.in = style + "-style"
		}
	}
	return param
}

// bestType picks the media type that is easiest to send.
func bestType(types []string) string {
	for _, wanted := range []func(string) bool{isJSON, isForm, isText} {
		if i := slices.IndexFunc(types, wanted); i >= 0 {
			return types[i]
		}
	}
	if len(types) == 0 {
		return "application/json"
	}
	return types[0]
}

func isJSON(mediaType string) bool { return strings.Contains(mediaType, "json") || mediaType == "*/*" }
func isForm(mediaType string) bool { return strings.HasPrefix(mediaType, formType) }
func isText(mediaType string) bool { return strings.HasPrefix(mediaType, "text/") }

// unsupported names what keeps a parameter from being sent, if anything does.
func (p parameter) unsupported() string {
	if !slices.Contains([]string{"path", "query", "header", "formData", "body"}, p.in) {
		return fmt.Sprintf("the %s parameter %q", p.in, p.name)
	}
	if t := p.mediaType; t != "" && !isJSON(t) && !isForm(t) && !isText(t) {
		return "a body of type " + t
	}
	return ""
}
