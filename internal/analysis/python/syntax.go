package python

type expressionKind uint8

// The kinds of expression, each with its use of text and operands.
const (
	nameExpression          expressionKind = iota // text
	numberExpression                              // text
	stringExpression                              // text is the decoded content
	formatExpression                              // an f-string; text is the decoded content
	attributeExpression                           // operands[0].text
	callExpression                                // operands[0](operands[1:]...)
	keywordExpression                             // text=operands[0], in a call
	starExpression                                // text is * or **; operands[0]
	indexExpression                               // operands[0][operands[1]]
	sliceExpression                               // the bounds, each possibly nil
	listExpression                                // a list, a tuple or a set of operands
	dictExpression                                // operands are pairs and stars
	pairExpression                                // operands[0]: operands[1]
	unaryExpression                               // text operands[0]
	binaryExpression                              // operands[0] text operands[1]
	conditionalExpression                         // operands[0] if operands[1] else operands[2]
	lambdaExpression                              // function
	comprehensionExpression                       // operands[0], then clauses and conditions
	clauseExpression                              // for operands[0] in operands[1]
	yieldExpression                               // at most one operand
)

type expression struct {
	kind     expressionKind
	offset   int32
	text     string
	operands []*expression
	function *functionDefinition
}

type statementKind uint8

// The kinds of statement, each with the fields that it uses.
const (
	expressionStatement statementKind = iota // value, which is nil for pass and other statements without effect
	assignStatement                          // targets, annotation, value (nil for a bare annotation)
	deleteStatement                          // value
	globalStatement                          // value lists the names; also nonlocal
	importStatement                          // imports
	returnStatement                          // value, possibly nil
	raiseStatement
	jumpStatement     // break or continue
	ifStatement       // value, body, elseBody
	loopStatement     // for: targets, value, body, elseBody; while: no targets
	withStatement     // body, whose first statement evaluates the items
	tryStatement      // body, clauses, elseBody, finalBody
	matchStatement    // value, clauses
	clauseStatement   // except or case: value (the exception types, possibly nil), body
	functionStatement // name, decorators, function
	classStatement    // name, decorators, value (a list of the bases), body
)

type statement struct {
	kind                               statementKind
	name                               string
	targets, decorators                []*expression
	value, annotation                  *expression
	body, elseBody, finalBody, clauses []*statement
	imports                            []importedName
	function                           *functionDefinition
}

// importedName is "import module as alias" or "from module import name as alias". A relative module starts with a dot.
type importedName struct{ module, name, alias string }

type functionDefinition struct {
	parameters []parameter
	// parseBody returns nil for a syntax error. Few functions are ever called, so a body is parsed on first use.
	parseBody func() []*statement
}

type parameter struct {
	name                     string
	stars                    string // "", "*" or "**"
	offset                   int32
	annotation, defaultValue *expression
}
