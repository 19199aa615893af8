package adapt

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// A contentBlock is one part of an MCP tool's result, of any type.
type contentBlock struct {
	Type, Text, Data, MIMEType, Name, URI string
	Resource                              struct{ Text, URI string }
}

// mcpResult reads the result of tools/call.
func mcpResult(raw json.RawMessage) (Result, error) {
	var reply struct {
		Content           []contentBlock
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return Result{}, toolFailed("the tool ran, but its result is not in MCP's form: " + err.Error())
	}
	var result Result
	var parts []string
	for _, block := range reply.Content {
		parts = append(parts, result.describe(block))
	}
	if string(reply.StructuredContent) != "null" {
		result.Value = reply.StructuredContent
	}
	result.Text = cmp.Or(strings.Join(parts, "\n"), string(result.Value))
	if reply.IsError {
		return Result{}, toolFailed(result.Text)
	}
	return result, nil
}

// describe returns a content block as text, and attaches its image if it has one.
func (r *Result) describe(block contentBlock) string {
	switch block.Type {
	case "text":
		return block.Text
	case "image":
		if data, err := base64.StdEncoding.DecodeString(block.Data); err == nil && r.addImage(block.MIMEType, data) {
			return "[image]"
		}
	case "resource_link":
		return fmt.Sprintf("[resource %s: %s]", block.Name, block.URI)
	case "resource":
		return cmp.Or(block.Resource.Text, fmt.Sprintf("[binary resource %s]", block.Resource.URI))
	}
	return "[content that is neither text nor a supported image]"
}
