package python

import (
	"strings"
	"sync"
)

// parser is a recursive-descent parser for Python 3. It accepts a superset of the grammar.
type parser struct {
	scanner
	depth int
}

// recoverSyntaxError returns the result of parse, or the zero value after a syntax error.
func recoverSyntaxError[T any](parse func() T) T {
	defer func() {
		if cause := recover(); cause != nil && cause != (syntaxError{}) {
			panic(cause)
		}
	}()
	return parse()
}

// parseModule returns the statements of text, or nil for a syntax error.
func parseModule(text string) []*statement {
	return recoverSyntaxError(func() []*statement {
		p := parser{scanner: newScanner(text)}
		return p.parseStatements(-1)
	})
}

func (p *parser) accept(token string) bool {
	if p.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		panic(syntaxError{})
	}
}

func (p *parser) expectKind(kind tokenKind) string {
	if p.kind != kind {
		panic(syntaxError{})
	}
	token := p.token
	p.advance()
	return token
}

func (p *parser) increaseDepth() {
	if p.depth++; p.depth > maxSyntaxDepth {
		panic(syntaxError{})
	}
}

// skipLine moves to the newlineToken of the current line, and returns the last token before it.
func (p *parser) skipLine() (lastToken string) {
	for ; p.kind > newlineToken; p.advance() {
		lastToken = p.token
	}
	return lastToken
}

// parseStatements parses the lines that are indented more than parentIndentation. The result is not nil.
func (p *parser) parseStatements(parentIndentation int) []*statement {
	p.increaseDepth()
	statements := []*statement{}
	for indentation := p.indentation; p.indentation > parentIndentation; {
		if p.indentation != indentation {
			panic(syntaxError{})
		}
		if compound := p.parseCompoundStatement(); compound != nil {
			statements = append(statements, compound)
		} else {
			statements = p.appendSimpleStatements(statements)
		}
	}
	p.depth--
	return statements
}

// parseBlock parses a colon and the statements that it introduces.
func (p *parser) parseBlock() []*statement {
	indentation := p.indentation
	p.expect(":")
	if p.kind != newlineToken {
		return p.appendSimpleStatements(nil)
	}
	p.advance()
	return p.parseStatements(indentation)
}

// parseOptionalBlock parses the block of keyword, if that continues the statement at indentation.
func (p *parser) parseOptionalBlock(keyword string, indentation int) []*statement {
	if p.indentation == indentation && p.accept(keyword) {
		return p.parseBlock()
	}
	return nil
}

// parseCompoundStatement returns nil if the line starts with a simple statement.
func (p *parser) parseCompoundStatement() *statement {
	var decorators []*expression
	for p.accept("@") {
		decorators = append(decorators, p.parseExpression())
		p.expectKind(newlineToken)
	}
	indentation := p.indentation
	p.accept("async")
	switch {
	case p.accept("def"):
		return &statement{kind: functionStatement, decorators: decorators, name: p.parseDefinitionName(), function: p.parseFunction()}
	case p.accept("class"):
		name, bases := p.parseDefinitionName(), p.newExpression(listExpression, "")
		if p.accept("(") {
			bases.operands = p.parseItems(")")
		}
		return &statement{kind: classStatement, decorators: decorators, name: name, value: bases, body: p.parseBlock()}
	case p.accept("if"):
		return p.parseIf(indentation)
	case p.accept("while"):
		return &statement{kind: loopStatement, value: p.parseExpression(), body: p.parseBlock(), elseBody: p.parseOptionalBlock("else", indentation)}
	case p.token == "for":
		clause := p.parseClause(p.parseExpressionList)
		return &statement{kind: loopStatement, targets: clause.operands[:1], value: clause.operands[1], body: p.parseBlock(), elseBody: p.parseOptionalBlock("else", indentation)}
	case p.accept("with"):
		items := &statement{value: p.parseExpressionList()}
		return &statement{kind: withStatement, body: append([]*statement{items}, p.parseBlock()...)}
	case p.accept("try"):
		return p.parseTry(indentation)
	case p.token == "match":
		if lookahead := *p; lookahead.skipLine() == ":" {
			return p.parseMatch(indentation)
		}
	}
	return nil
}

// parseDefinitionName parses the name of a function or a class, and skips its type parameters.
func (p *parser) parseDefinitionName() string {
	name := p.expectKind(nameToken)
	if p.token == "[" {
		for p.bracketDepth > 0 && p.kind != endToken {
			p.advance()
		}
		p.expect("]")
	}
	return name
}

func (p *parser) parseFunction() *functionDefinition {
	p.expect("(")
	definition := &functionDefinition{parameters: p.parseParameters(")")}
	p.expect(")")
	if p.accept("->") {
		p.parseExpression()
	}
	bodyParser := *p
	definition.parseBody = sync.OnceValue(func() []*statement { return recoverSyntaxError(bodyParser.parseBlock) })
	for indentation := p.indentation; ; {
		p.skipLine()
		if p.advance(); p.indentation <= indentation {
			return definition
		}
	}
}

// parseParameters parses up to the token end, which is a colon for a lambda.
func (p *parser) parseParameters(end string) (parameters []parameter) {
	for p.token != end {
		current := parameter{offset: int32(p.offset)}
		if p.token == "*" || p.token == "**" {
			current.stars = p.expectKind(operatorToken)
		}
		if p.kind == nameToken {
			current.name = p.expectKind(nameToken)
		}
		if end != ":" && p.accept(":") {
			current.annotation = p.parseExpression()
		}
		if p.accept("=") {
			current.defaultValue = p.parseExpression()
		}
		if !p.accept("/") {
			parameters = append(parameters, current)
		}
		if !p.accept(",") {
			break
		}
	}
	return parameters
}

func (p *parser) parseIf(indentation int) *statement {
	p.increaseDepth()
	s := &statement{kind: ifStatement, value: p.parseExpression(), body: p.parseBlock()}
	if p.indentation == indentation && p.accept("elif") {
		s.elseBody = []*statement{p.parseIf(indentation)}
	} else {
		s.elseBody = p.parseOptionalBlock("else", indentation)
	}
	p.depth--
	return s
}

func (p *parser) parseTry(indentation int) *statement {
	s := &statement{kind: tryStatement, body: p.parseBlock()}
	for p.indentation == indentation && p.accept("except") {
		clause := &statement{kind: clauseStatement}
		if p.token != ":" {
			clause.value = p.parseExpressionList()
		}
		clause.body = p.parseBlock()
		s.clauses = append(s.clauses, clause)
	}
	s.elseBody = p.parseOptionalBlock("else", indentation)
	s.finalBody = p.parseOptionalBlock("finally", indentation)
	return s
}

// parseMatch skips the patterns, so that any case may run.
func (p *parser) parseMatch(indentation int) *statement {
	p.expect("match")
	s := &statement{kind: matchStatement, value: p.parseExpressionList()}
	p.expect(":")
	p.expectKind(newlineToken)
	for p.indentation > indentation {
		for p.kind > newlineToken && (p.token != ":" || p.bracketDepth > 0) {
			p.advance()
		}
		s.clauses = append(s.clauses, &statement{kind: clauseStatement, body: p.parseBlock()})
	}
	return s
}

// appendSimpleStatements parses the rest of the line.
func (p *parser) appendSimpleStatements(statements []*statement) []*statement {
	for {
		statements = append(statements, p.parseSimpleStatement())
		if !p.accept(";") || p.kind == newlineToken {
			p.expectKind(newlineToken)
			return statements
		}
	}
}

func (p *parser) parseSimpleStatement() *statement {
	switch {
	case p.accept("pass"):
		return &statement{}
	case p.accept("break") || p.accept("continue"):
		return &statement{kind: jumpStatement}
	case p.accept("raise"):
		p.skipLine()
		return &statement{kind: raiseStatement}
	case p.accept("assert"):
		p.parseExpressionList()
		return &statement{}
	case p.accept("return"):
		if p.isAtListEnd() {
			return &statement{kind: returnStatement}
		}
		return &statement{kind: returnStatement, value: p.parseExpressionList()}
	case p.accept("del"):
		return &statement{kind: deleteStatement, value: p.parseExpressionList()}
	case p.accept("global") || p.accept("nonlocal"):
		return &statement{kind: globalStatement, value: p.parseExpressionList()}
	case p.token == "import" || p.token == "from":
		return p.parseImport()
	}
	return p.parseAssignment()
}

// parseAssignment also parses an expression statement, which has the same start.
func (p *parser) parseAssignment() *statement {
	s := &statement{value: p.parseExpressionList()}
	switch {
	case s.value.text == "type" && p.kind == nameToken: // a type alias
		p.skipLine()
	case p.accept(":"):
		s.kind, s.targets, s.annotation, s.value = assignStatement, []*expression{s.value}, p.parseExpression(), nil
		if p.accept("=") {
			s.value = p.parseExpressionList()
		}
	case p.kind == operatorToken && len(p.token) > 1 && strings.HasSuffix(p.token, "="):
		s.value = combine(binaryExpression, p.expectKind(operatorToken), s.value, p.parseExpressionList())
	}
	for p.accept("=") {
		s.kind, s.targets = assignStatement, append(s.targets, s.value)
		s.value = p.parseExpressionList()
	}
	return s
}

func (p *parser) parseImport() *statement {
	s, module := &statement{kind: importStatement}, ""
	if p.accept("from") {
		module = p.parseDottedName()
	}
	p.expect("import")
	isParenthesized := p.accept("(")
	for !p.isAtListEnd() {
		imported := importedName{module: module, name: "*"}
		if module == "" {
			imported = importedName{module: p.parseDottedName()}
		} else if !p.accept("*") {
			imported.name = p.expectKind(nameToken)
		}
		if p.accept("as") {
			imported.alias = p.expectKind(nameToken)
		}
		s.imports = append(s.imports, imported)
		if !p.accept(",") {
			break
		}
	}
	if isParenthesized {
		p.expect(")")
	}
	return s
}

func (p *parser) parseDottedName() string {
	var name strings.Builder
	for ; p.token == "." || p.kind == nameToken && p.token != "import" && p.token != "as"; p.advance() {
		name.WriteString(p.token)
	}
	return name.String()
}
