package openapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A draft is a request being filled in.
type draft struct {
	path        string // escaped
	query, form url.Values
	header      http.Header
	body        string
}

// Request builds the HTTP request for arguments that fit the operation's schema.
// No argument can change the server or leave its place in the path.
func (o *Operation) Request(ctx context.Context, base *url.URL, args json.RawMessage) (*http.Request, error) {
	var values object
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber() // ids are often too long for a float
	if err := decoder.Decode(&values); err != nil {
		return nil, err
	}
	// Some documents tell operations on one path apart by a query or fragment.
	path, _, _ := strings.Cut(o.path, "#")
	path, fixed, _ := strings.Cut(path, "?")
	query, _ := url.ParseQuery(base.RawQuery + "&" + fixed)
	d := draft{path: path, query: query, form: url.Values{}, header: http.Header{"Accept": {"application/json, */*;q=0.5"}}}
	for _, param := range o.parameters {
		if value := values[param.argument]; value != nil || param.in == "path" {
			if err := d.add(param, value); err != nil {
				return nil, fmt.Errorf("argument %q %w", param.argument, err)
			}
		}
	}
	if len(d.form) > 0 {
		d.header.Set("Content-Type", formType)
		d.body = d.form.Encode()
	}
	server := url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host}
	address := server.String() + strings.TrimSuffix(base.EscapedPath(), "/") + d.path
	request, err := http.NewRequestWithContext(ctx, o.method, address, strings.NewReader(d.body))
	if err != nil {
		return nil, err
	}
	request.Header, request.URL.RawQuery = d.header, d.query.Encode()
	return request, nil
}

func (d *draft) add(param parameter, value any) error {
	if isJSON(param.mediaType) {
		value = encode(value)
	}
	switch param.in {
	case "path":
		segment := joined(value, param.delimiter)
		// Some servers decode an escaped slash before they resolve dots.
		steps := strings.FieldsFunc(segment, func(r rune) bool { return r == '/' || r == '\\' })
		if len(steps) == 0 || slices.Contains(steps, "..") || slices.Contains(steps, ".") {
			return errors.New(`is part of the path, so it cannot be empty or hold a "." or ".." step`)
		}
		escaped := strings.ReplaceAll(url.PathEscape(segment), "%2C", ",")
		d.path = strings.ReplaceAll(d.path, "{"+param.name+"}", escaped)
	case "header":
		line := joined(value, param.delimiter)
		if !httpguts.ValidHeaderFieldValue(line) {
			return errors.New("is a header, so it cannot hold line breaks or control characters")
		}
		d.header.Set(param.name, line)
	case "query":
		addValues(d.query, param, value)
	case "formData":
		addValues(d.form, param, value)
	case "body":
		if fields, isObject := value.(object); isObject && isForm(param.mediaType) {
			for name, field := range fields {
				addValues(d.form, parameter{name: name, deep: true}, field)
			}
			break
		}
		d.body = plain(value)
		if d.header.Set("Content-Type", param.mediaType); strings.Contains(param.mediaType, "*") && isJSON(param.mediaType) {
			d.header.Set("Content-Type", "application/json")
		}
	}
	return nil
}

func addValues(into url.Values, param parameter, value any) {
	fields, isObject := value.(object)
	items, isList := value.([]any)
	switch {
	case isObject && param.deep:
		for key, field := range fields {
			addValues(into, parameter{name: param.name + "[" + key + "]", deep: true}, field)
		}
	case isObject && param.delimiter == "":
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			into.Add(key, plain(fields[key]))
		}
	case isList && param.delimiter == "":
		for _, item := range items {
			into.Add(param.name, plain(item))
		}
	default:
		into.Add(param.name, joined(value, param.delimiter))
	}
}

// joined writes an array's items, or an object's keys and values, in one string.
func joined(value any, delimiter string) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, plain(item))
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key, plain(value[key]))
		}
	default:
		return plain(value)
	}
	return strings.Join(parts, cmp.Or(delimiter, ","))
}

func plain(value any) string {
	if s, isString := value.(string); isString || value == nil {
		return s
	}
	return encode(value)
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
