package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// tool is an MCP tool, and the way from its arguments to a command.
type tool struct {
	name, description     string
	params                []command.Param
	readOnly, destructive bool
	request               func(wire.Args) (wire.Request, error)
}

// toolsFor gives each everyday command its own tool, and reaches the others
// through `read` and `run`.
func toolsFor(may func(*command.Spec) bool) []tool {
	var tools []tool
	var reads, others []string
	for _, spec := range command.All() {
		switch {
		case !may(spec):
		case spec.Everyday:
			tools = append(tools, ownTool(spec))
		case onlyReads(spec):
			reads = append(reads, spec.Name)
		default:
			others = append(others, spec.Name)
		}
	}
	name := command.Param{Name: "command", Required: true}
	words := command.Param{Name: "args", List: true, Help: "as on a command line"}
	read := tool{
		name: "read", params: []command.Param{name, words}, readOnly: true, request: readRequest,
		description: "Run a command that only reads: " + strings.Join(reads, " ") + `. help with args ["NAME"] explains any command`,
	}
	run := tool{
		name: "run", params: read.params, destructive: true, request: anyRequest,
		description: "Run any command, with any of its flags",
	}
	if len(others) > 0 {
		run.description += ". Those with no other tool: " + strings.Join(others, " ")
	}
	return append(tools, read, run)
}

// withTarget adds the two arguments that every command takes.
func (t tool) withTarget() tool {
	t.params = append(slices.Clone(t.params), command.Param{Name: "tabId", Kind: command.Tab}, command.Param{Name: "requestId"})
	return t
}

func ownTool(spec *command.Spec) tool {
	return tool{
		name: spec.Name, description: spec.Summary, params: slices.DeleteFunc(slices.Clone(spec.Params), steersOutput),
		// Any input to a page can delete something, and leaving one can lose what was typed.
		readOnly: spec.ReadOnly, destructive: !spec.ReadOnly && spec.Turn != command.NoTab,
		request: func(args wire.Args) (wire.Request, error) {
			return wire.Request{Command: spec.Name, Args: spec.Words(args)}, nil
		},
	}
}

// steersOutput picks the parameters that are left to `run`. Clients call a
// read-only tool without asking, so none may overwrite a file of its choice.
func steersOutput(param command.Param) bool {
	return param.Kind == command.OutFile || param.Name == "base64" || param.Name == "raw"
}

func onlyReads(spec *command.Spec) bool {
	return spec.ReadOnly && spec.Scopes.Has(wire.ScopeRead) && !slices.ContainsFunc(spec.Params, steersOutput)
}

func anyRequest(args wire.Args) (wire.Request, error) {
	return wire.Request{Command: args.Text("command"), Args: args["args"]}, nil
}

func readRequest(args wire.Args) (wire.Request, error) {
	if spec := command.Find(args.Text("command")); spec != nil && !onlyReads(spec) {
		return wire.Request{}, wire.Usage("`"+spec.Name+"` can do more than read", "Use the tool `run`.")
	}
	return anyRequest(args)
}

// schema is the part of JSON Schema that the table needs.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Additional  *bool             `json:"additionalProperties,omitempty"`
}

func (t tool) definition() *sdk.Tool {
	input := schema{Type: "object", Properties: map[string]schema{}, Additional: new(false)}
	for _, param := range t.params {
		input.Properties[param.Name] = schemaOf(param)
		if param.Required {
			input.Required = append(input.Required, param.Name)
		}
	}
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly}
	if !t.readOnly {
		hints.DestructiveHint = &t.destructive
	}
	return &sdk.Tool{Name: t.name, Description: t.description, InputSchema: input, Annotations: hints}
}

func schemaOf(param command.Param) schema {
	property := schema{Type: "string", Description: param.Help, Enum: param.Choices}
	switch {
	case param.List:
		property.Type, property.Items = "array", &schema{Type: "string"}
	case param.Kind == command.Switch:
		property.Type = "boolean"
	case param.Kind == command.Int || param.Kind == command.Tab:
		property.Type = "integer"
	}
	return property
}

// decode reads a call's arguments. The table checks their values later. Its
// errors never repeat a value, which could be a secret.
func (t tool) decode(arguments json.RawMessage) (wire.Args, error) {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return nil, t.misuse("The arguments are not an object")
	}
	args := wire.Args{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(t.params, func(param command.Param) bool { return param.Name == name })
		if i < 0 {
			return nil, t.misuse(fmt.Sprintf("Unknown argument %q", wire.OneLine(name, 40)))
		}
		values, fits := valuesOf(t.params[i], string(given[name]))
		if !fits {
			return nil, t.misuse(name + " must be of type " + schemaOf(t.params[i]).Type)
		}
		args[name] = values
	}
	for _, param := range t.params {
		if param.Required && !args.Has(param.Name) {
			return nil, t.misuse("Missing " + param.Name)
		}
	}
	return args, nil
}

// valuesOf takes what models often send and plainly mean: null or "" for an
// argument that they leave out, a number for a string, one item for a list.
func valuesOf(param command.Param, value string) (values []string, fits bool) {
	switch {
	case value == "null", value == `""` && !param.Required:
		return nil, true
	case param.Kind == command.Switch && value == "true":
		return []string{value}, true
	case param.Kind == command.Switch:
		return nil, value == "false"
	case !param.List || value[0] != '[':
		value = "[" + value + "]"
	}
	var words wire.Words
	err := json.Unmarshal([]byte(value), &words)
	return words, err == nil
}

func (t tool) misuse(cause string) error {
	names := make([]string, len(t.params))
	for i, param := range t.params {
		names[i] = param.Name
	}
	return wire.Usage(cause, "`"+t.name+"` takes: "+strings.Join(names, ", ")+". Nothing was done.")
}

// requestFor turns a call's arguments into the command for the hub.
func (t tool) requestFor(arguments json.RawMessage) (request wire.Request, err error) {
	args, err := t.decode(arguments)
	if err == nil {
		request, err = t.request(args)
	}
	if err != nil {
		return request, err
	}
	request.RequestID = args.Text("requestId")
	if args.Has("tabId") {
		if request.TabID, err = strconv.Atoi(args.Text("tabId")); err != nil {
			return request, t.misuse("tabId must be a tab's number, as `tabs` lists them")
		}
	}
	return request, nil
}
