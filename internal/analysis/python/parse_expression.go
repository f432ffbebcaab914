package python

import "strings"

// Operator precedences. The evaluator computes no arithmetic, so the arithmetic and bitwise operators share two levels.
const (
	orPrecedence = iota + 1
	andPrecedence
	notPrecedence
	comparisonPrecedence
	sumPrecedence
	productPrecedence
)

// getPrecedence returns the precedence of a binary operator, or 0 for any other token.
func getPrecedence(token string) int {
	switch token {
	case "or":
		return orPrecedence
	case "and":
		return andPrecedence
	case "==", "!=", "<", "<=", ">", ">=", "in", "not", "is":
		return comparisonPrecedence
	case "+", "-", "|", "^", "&", "<<", ">>":
		return sumPrecedence
	case "*", "/", "//", "%", "@", "**":
		return productPrecedence
	}
	return 0
}

// parseExpressionText returns the expression that is all of text, or nil.
func parseExpressionText(text string) *expression {
	return recoverSyntaxError(func() *expression {
		p := parser{scanner: newScanner(text)}
		e := p.parseExpression()
		p.expectKind(newlineToken)
		return e
	})
}

// newExpression returns an expression at the current token.
func (p *parser) newExpression(kind expressionKind, text string) *expression {
	return &expression{kind: kind, offset: int32(p.offset), text: text}
}

// combine returns an expression at the offset of its first operand.
func combine(kind expressionKind, text string, operands ...*expression) *expression {
	return &expression{kind: kind, offset: operands[0].offset, text: text, operands: operands}
}

func (p *parser) isAtListEnd() bool {
	switch p.token {
	case ")", "]", "}", "=", ":", ";", "in":
		return true
	}
	return p.kind <= newlineToken
}

// parseExpressionList parses an expression, or a tuple without parentheses.
func (p *parser) parseExpressionList() *expression { return p.parseTuple(p.parseExpression) }

func (p *parser) parseTuple(parseItem func() *expression) *expression {
	first := parseItem()
	if p.token != "," {
		return first
	}
	tuple := combine(listExpression, "", first)
	for p.accept(",") && !p.isAtListEnd() {
		tuple.operands = append(tuple.operands, parseItem())
	}
	return tuple
}

// parseExpression also accepts "value as target", as in with and except.
func (p *parser) parseExpression() *expression {
	p.increaseDepth()
	e := p.parseBinary(orPrecedence)
	switch {
	case p.accept("if"):
		condition := p.parseBinary(orPrecedence)
		p.expect("else")
		e = combine(conditionalExpression, "", e, condition, p.parseExpression())
	case p.accept(":="):
		e = combine(binaryExpression, ":=", e, p.parseExpression())
	}
	if p.accept("as") {
		e = combine(binaryExpression, "as", e, p.parsePostfix())
	}
	p.depth--
	return e
}

func (p *parser) parseBinary(minPrecedence int) *expression {
	p.increaseDepth()
	left := p.parseUnary()
	for precedence := getPrecedence(p.token); precedence >= minPrecedence; precedence = getPrecedence(p.token) {
		operator := p.expectKind(p.kind)
		if operator == "not" && p.accept("in") {
			operator = "not in"
		} else if operator == "is" && p.accept("not") {
			operator = "is not"
		}
		if precedence == comparisonPrecedence && left.kind == binaryExpression && getPrecedence(left.text) == precedence {
			operator = "" // a chained comparison, which is not evaluated
		}
		left = combine(binaryExpression, operator, left, p.parseBinary(precedence+1))
	}
	p.depth--
	return left
}

func (p *parser) parseUnary() *expression {
	switch operator := p.token; {
	case p.accept("not"):
		return combine(unaryExpression, operator, p.parseBinary(notPrecedence))
	case p.accept("-") || p.accept("+") || p.accept("~") || p.accept("await"):
		return combine(unaryExpression, operator, p.parseBinary(productPrecedence+1))
	case p.accept("*") || p.accept("**"):
		return combine(starExpression, operator, p.parseBinary(sumPrecedence))
	case operator == "lambda":
		e := p.newExpression(lambdaExpression, "")
		p.advance()
		parameters := p.parseParameters(":")
		p.expect(":")
		body := []*statement{{kind: returnStatement, value: p.parseExpression()}}
		e.function = &functionDefinition{parameters, func() []*statement { return body }}
		return e
	case operator == "yield":
		e := p.newExpression(yieldExpression, "")
		p.advance()
		if p.accept("from") || !p.isAtListEnd() {
			e.operands = []*expression{p.parseExpressionList()}
		}
		return e
	}
	return p.parsePostfix()
}

func (p *parser) parsePostfix() *expression {
	for e := p.parseAtom(); ; {
		switch {
		case p.accept("."):
			e = combine(attributeExpression, p.expectKind(nameToken), e)
		case p.accept("("):
			e = combine(callExpression, "", append([]*expression{e}, p.parseItems(")")...)...)
		case p.accept("["):
			index := p.parseSubscript()
			if p.token == "," {
				index = combine(listExpression, "", index)
			}
			for p.accept(",") && p.token != "]" {
				index.operands = append(index.operands, p.parseSubscript())
			}
			p.expect("]")
			e = combine(indexExpression, "", e, index)
		default:
			return e
		}
	}
}

func (p *parser) parseSubscript() *expression {
	slice := p.newExpression(sliceExpression, "")
	for {
		var bound *expression
		if p.token != ":" && (slice.operands == nil || p.token != "," && p.token != "]") {
			bound = p.parseExpression()
		}
		if slice.operands == nil && p.token != ":" {
			return bound
		}
		if slice.operands = append(slice.operands, bound); !p.accept(":") {
			return slice
		}
	}
}

func (p *parser) parseAtom() *expression {
	if p.kind == stringToken {
		return p.parseStrings()
	}
	e := p.newExpression(listExpression, p.token)
	switch {
	case p.kind == nameToken:
		e.kind = nameExpression
		p.advance()
	case p.kind == numberToken:
		e.kind = numberExpression
		p.advance()
	case p.accept("."):
		p.expect(".")
		p.expect(".")
		e.kind, e.text = nameExpression, "Ellipsis"
	case p.accept("("):
		if p.accept(")") {
			break
		}
		first := p.parseItem()
		if p.accept(")") {
			return first
		}
		p.expect(",")
		e.operands = append([]*expression{first}, p.parseItems(")")...)
	case p.accept("["):
		e.operands = p.parseItems("]")
	case p.accept("{"):
		e.operands = p.parseItems("}")
		if len(e.operands) == 0 || e.operands[0].kind == pairExpression || e.operands[0].kind == starExpression && e.operands[0].text == "**" {
			e.kind = dictExpression
		}
	default:
		panic(syntaxError{})
	}
	if len(e.operands) == 1 && e.operands[0].kind == comprehensionExpression && e.text != "(" {
		return e.operands[0]
	}
	return e
}

var braceEscaper = strings.NewReplacer("{", "{{", "}", "}}")

// parseStrings concatenates adjacent string literals.
func (p *parser) parseStrings() *expression {
	e := p.newExpression(stringExpression, "")
	var literal, format []string
	for p.kind == stringToken {
		content, isFormatted := decodeString(p.expectKind(stringToken))
		literal = append(literal, content)
		if isFormatted {
			e.kind = formatExpression
		} else if strings.ContainsAny(content, "{}") {
			content = braceEscaper.Replace(content)
		}
		format = append(format, content)
	}
	if e.kind == formatExpression {
		literal = format
	}
	e.text = strings.Join(literal, "")
	return e
}

// parseItems parses the arguments of a call or the items of a display, and the closing bracket.
func (p *parser) parseItems(closingBracket string) (items []*expression) {
	for p.token != closingBracket {
		if items = append(items, p.parseItem()); !p.accept(",") {
			break
		}
	}
	p.expect(closingBracket)
	return items
}

func (p *parser) parseItem() *expression {
	item := p.parseExpression()
	switch {
	case p.accept("="):
		item.kind, item.operands = keywordExpression, []*expression{p.parseExpression()}
	case p.accept(":"):
		item = combine(pairExpression, "", item, p.parseExpression())
	}
	if p.token != "for" && p.token != "async" {
		return item
	}
	comprehension := combine(comprehensionExpression, "", item)
	parseOperand := func() *expression { return p.parseBinary(orPrecedence) }
	for {
		switch {
		case p.accept("async") || p.token == "for":
			comprehension.operands = append(comprehension.operands, p.parseClause(parseOperand))
		case p.accept("if"):
			comprehension.operands = append(comprehension.operands, parseOperand())
		default:
			return comprehension
		}
	}
}

// parseClause parses "for target in iterable".
func (p *parser) parseClause(parseIterable func() *expression) *expression {
	p.expect("for")
	target := p.parseTuple(func() *expression { return p.parseBinary(sumPrecedence) })
	p.expect("in")
	return combine(clauseExpression, "", target, parseIterable())
}
