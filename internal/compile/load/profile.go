package load

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueformat "cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/profiles"
)

// profile is a partial job that a job must unify with.
type profile struct {
	value cue.Value
	cache *policyCache // or nil
	// A built-in profile sets only hardware. Unless a job overrides that, no unification is needed, and all jobs share these
	// values.
	tree     *job.Field
	hardware *job.Hardware

	fieldsOnce sync.Once
	fields     *job.Field
}

// getFields returns the values of the profile without a job.
func (p *profile) getFields() *job.Field {
	p.fieldsOnce.Do(func() { p.fields = readJob(p.value, job.FromProfile) })
	return p.fields
}

// recipePrefix starts the names of the files that profiles share: recipe-x.cue defines _x.
const recipePrefix = "recipe-"

// ListBuiltInProfiles returns the names of the built-in profiles.
func ListBuiltInProfiles() []string { return slices.Clone(getBuiltInNames()) }

var getBuiltInNames = sync.OnceValue(func() []string {
	files, _ := fs.Glob(profiles.Files, "*.cue") // the pattern is well formed
	var names []string
	for _, file := range files {
		if !strings.HasPrefix(file, recipePrefix) {
			names = append(names, strings.TrimSuffix(file, ".cue"))
		}
	}
	slices.Sort(names)
	return names
})

var builtInCache sync.Map

// getBuiltInProfile returns the built-in profile of that name in any letter case, or nil.
func getBuiltInProfile(name string) *profile {
	if name = strings.ToLower(name); !slices.Contains(getBuiltInNames(), name) {
		return nil
	}
	get, _ := builtInCache.LoadOrStore(name, sync.OnceValue(func() *profile {
		root, err := buildFiles(getBuiltInContext(), appendWithRecipes(nil, name+".cue"))
		p := &profile{value: root.LookupPath(cue.MakePath(cue.Str(name)))}
		if p.tree = readJob(p.value, job.FromProfile); err == nil {
			err = json.Unmarshal(p.tree.Get("hardware").AppendJSON(nil), &p.hardware)
		}
		if err != nil {
			panic(err) // the tests load every built-in
		}
		return p
	}))
	return get.(func() *profile)()
}

// appendWithRecipes appends the named profile file and the recipes that it references, so that build time does not grow
// with the number of profiles.
func appendWithRecipes(files []*ast.File, name string) []*ast.File {
	if slices.ContainsFunc(files, func(file *ast.File) bool { return strings.HasSuffix(file.Filename, "/"+name) }) {
		return files
	}
	file := parseBuiltInFile("profiles", name)
	files = append(files, file)
	for _, reference := range file.Unresolved {
		if recipe, ok := strings.CutPrefix(reference.Name, "_"); ok && recipe != "" {
			files = appendWithRecipes(files, recipePrefix+recipe+".cue")
		}
	}
	return files
}

// openProfile finds a profile by a built-in's name, FILE.cue:FIELD or
// IMPORTPATH:FIELD. Import paths are resolved from dir.
func openProfile(spec, dir string) (*profile, diag.List, error) {
	spec = strings.TrimPrefix(spec, job.Module+"/profiles:")
	location, name, hasField := strings.CutLast(spec, ":")
	if !hasField {
		if p := getBuiltInProfile(spec); p != nil {
			return p, nil, nil
		}
		if strings.ContainsAny(spec, "./") {
			return nil, nil, fmt.Errorf("--profile %s: name the profile's field too, as in %[1]s:FIELD", spec)
		}
		return nil, nil, fmt.Errorf("no built-in profile is named %q; %s", spec, diag.SuggestChoice(spec, ListBuiltInProfiles()))
	}
	if location == "" || name == "" {
		return nil, nil, fmt.Errorf("--profile %s: write FILE.cue:FIELD or IMPORTPATH:FIELD", spec)
	}
	library, diagnostics, err := openLibrary(location, dir)
	if !library.Exists() {
		return nil, diagnostics, err
	}
	value := library.LookupPath(cue.MakePath(cue.Str(name)))
	if !value.Exists() {
		value = library.LookupPath(cue.ParsePath(name))
	}
	if !value.Exists() {
		names := listFieldNames(library)
		if len(names) == 0 {
			return nil, nil, fmt.Errorf("%s defines nothing", location)
		}
		return nil, nil, fmt.Errorf("%s has no field %q; %s", location, name, diag.SuggestChoice(name, names))
	}
	if diagnostics := translateFileErrors(source.NewFile(location, ""), value.Validate()); len(diagnostics) > 0 {
		return nil, diagnostics, nil
	}
	if kind := value.IncompleteKind(); kind != cue.StructKind && kind != cue.BottomKind {
		return nil, nil, fmt.Errorf("%s is not a profile, which is a set of fields", spec)
	}
	return &profile{value: value}, nil, nil
}

func listFieldNames(value cue.Value) (names []string) {
	for fields, err := value.Fields(); err == nil && fields.Next(); {
		names = append(names, getSelectorName(fields.Selector()))
	}
	return names
}

// checkUnknownProfile returns the error for `profile: clusters.NAME` where the library has no such name.
func checkUnknownProfile(ref job.FieldRef) (diag.Diagnostic, bool) {
	op, operands := ref.Field().Value.Expr()
	if op != cue.SelectorOp {
		return diag.Diagnostic{}, false
	}
	name, _ := operands[1].String()
	names := listFieldNames(operands[0])
	d := ref.Errorf(diag.InvalidField, "the library has no profile named %q", name).WithSuggestion("%s", diag.SuggestChoice(name, names))
	return d, len(names) > 0 && !slices.Contains(names, name)
}

func openLibrary(location, dir string) (cue.Value, diag.List, error) {
	if !strings.HasSuffix(location, ".cue") {
		if strings.HasPrefix(location, ".") {
			dir = "."
		}
		library, err := loadPackage(cuecontext.New(), location, dir)
		if err != nil {
			return cue.Value{}, nil, fmt.Errorf("--profile %s: %w", location, err)
		}
		return library, nil, nil
	}
	input, err := source.Open(location, source.MaxSize)
	if err != nil {
		return cue.Value{}, nil, err
	}
	library, diagnostics := openFile(input)
	return library, diagnostics, nil
}

// openFile evaluates a file of profiles with the rest of its package, or returns diagnostics.
func openFile(input *source.File) (cue.Value, diag.List) {
	syntax, err := parseFile(input)
	if err != nil {
		return cue.Value{}, translateSyntaxError(input, err)
	}
	var library cue.Value
	in, err := newInstance(input.Name, syntax)
	if err == nil {
		library, err = in.buildValue(cuecontext.New(), nil)
	}
	if err != nil {
		return cue.Value{}, translateFileErrors(input, err)
	}
	return library, nil
}

// FormatSelector returns the FIELD of a profile as it follows a dot in CUE: dgx1, "h100-ib" or sites.onprem.
func FormatSelector(field string) string {
	if cue.ParsePath(field).Err() == nil {
		return field
	}
	return strconv.Quote(field)
}

// Profile is a profile that is evaluated without a job.
type Profile struct {
	Hardware *job.Hardware // or nil
	*profile
	partitions sync.Map // name to func() *Partition
}

// OpenProfile resolves spec as --profile does for a file in dir. On failure it returns nil with diagnostics or an error.
func OpenProfile(spec, dir string) (*Profile, diag.List, error) {
	defer limit.StartWatchdog(spec)()
	p, diagnostics, err := openProfile(spec, dir)
	if p == nil {
		return nil, diagnostics, err
	}
	opened := &Profile{Hardware: p.hardware, profile: p}
	if p.tree != nil {
		return opened, nil, nil
	}
	if diagnostics := checkProfile(source.NewFile(spec, ""), p.value, false); len(diagnostics) > 0 {
		return nil, diagnostics, nil
	}
	if hardware := p.getFields().Get("hardware"); hardware != nil {
		err = json.Unmarshal(hardware.AppendJSON(nil), &opened.Hardware)
	}
	return opened, nil, err
}

// GetFieldText returns the value of the field at path in the profile or its defaults, or "".
func (p *Profile) GetFieldText(path ...string) string {
	if field := applyDefaults(p.getFields()).Get(path...); field.HasValue() {
		return field.Text
	}
	return ""
}

// GetBuiltInHardware returns the hardware of a profile that ListBuiltInProfiles lists.
func GetBuiltInHardware(name string) *job.Hardware { return getBuiltInProfile(name).hardware }

// Format returns the profile as CUE, with its defaults evaluated.
func (p *Profile) Format() ([]byte, error) {
	declarations, err := convertFields(p.value, func(name string, value cue.Value) (ast.Expr, error) {
		if name != "partitions" {
			return convertProfileField(name, value)
		}
		partitions, err := convertFields(value, func(_ string, partition cue.Value) (ast.Expr, error) {
			fields, err := convertFields(partition, convertProfileField)
			return &ast.StructLit{Elts: fields}, err
		})
		return &ast.StructLit{Elts: partitions}, err
	})
	if err != nil {
		return nil, err
	}
	return cueformat.Node(&ast.File{Decls: declarations}, cueformat.Simplify())
}

// convertFields returns the fields of value, optional ones included, for which convert returns an expression.
func convertFields(value cue.Value, convert func(name string, value cue.Value) (ast.Expr, error)) (declarations []ast.Decl, err error) {
	fields, err := value.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		name := getSelectorName(fields.Selector())
		field := &ast.Field{Label: ast.NewStringLabel(name)}
		if fields.IsOptional() {
			field.Constraint = token.OPTION
		}
		if field.Value, err = convert(name, fields.Value()); field.Value != nil {
			ast.SetRelPos(field, token.Newline)
			declarations = append(declarations, field)
		}
	}
	return declarations, err
}

// convertProfileField returns the values of hardware, and the constraints of any other field.
func convertProfileField(name string, value cue.Value) (ast.Expr, error) {
	syntax := toSyntax(readField("field", value, job.FromProfile), keepAll)
	if syntax == nil || name != "hardware" {
		syntax, _ = value.Eval().Syntax(cue.Optional(true)).(ast.Expr)
	}
	return syntax, nil
}
