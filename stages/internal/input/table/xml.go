package table

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

const (
	maxToken = 1 << 20 // bytes of a tag or a text; a cell holds at most 32,767 characters
	maxDepth = 100     // of elements within elements
)

// An xmlPart reads one part of a workbook, within the limits.
type xmlPart struct {
	ctx     context.Context
	decoder *xml.Decoder
	limit   *io.LimitedReader
	size    int64
	depth   int
}

func (b *workbook) openPart(name string) (*xmlPart, error) {
	content, err := b.archive.Open(name) // holds nothing that needs closing
	if err != nil {
		return nil, damaged(xlsx, err)
	}
	info, err := content.Stat()
	if err != nil {
		return nil, damaged(xlsx, err)
	}
	limit := &io.LimitedReader{R: content}
	return &xmlPart{ctx: b.ctx, decoder: xml.NewDecoder(limit), limit: limit, size: info.Size()}, nil
}

// eachElement visits the start of every element of a part.
func (b *workbook) eachElement(part string, visit func(xml.StartElement)) error {
	x, err := b.openPart(part)
	if err != nil {
		return err
	}
	for {
		token, err := x.token()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if start, isStart := token.(xml.StartElement); isStart {
			visit(start)
		}
	}
}

// token returns the next token, which is valid until the one after it, or io.EOF.
func (x *xmlPart) token() (xml.Token, error) {
	if err := x.ctx.Err(); err != nil {
		return nil, err
	}
	x.limit.N = maxToken
	token, err := x.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		x.depth++
	case xml.EndElement:
		x.depth--
	}
	switch {
	case x.limit.N == 0:
		return nil, fmt.Errorf("has a cell longer than the limit of %d MiB", maxToken>>20)
	case x.depth > maxDepth:
		return nil, damaged(xlsx, fmt.Errorf("its XML is nested deeper than %d", maxDepth))
	case x.depth < 0, err == io.EOF && x.depth > 0:
		return nil, damaged(xlsx, errors.New("its XML ends too early"))
	case err != nil && err != io.EOF:
		return nil, damaged(xlsx, err)
	}
	return token, err
}

// find moves into the next element that has the name. It returns io.EOF when it leaves the element at that depth.
func (x *xmlPart) find(name string, depth int) (xml.StartElement, error) {
	for x.depth >= depth {
		token, err := x.token()
		if err != nil {
			return xml.StartElement{}, err
		}
		start, isStart := token.(xml.StartElement)
		if isStart && start.Name.Local == name {
			return start, nil
		}
	}
	return xml.StartElement{}, io.EOF
}

// value reads to the end of the current cell or shared text. Its value is in <v>, or in the runs of <t>
// that make up a text. Formulas, and the pronunciations in <rPh>, are left out.
func (x *xmlPart) value() ([]byte, error) {
	var value []byte
	inValue, inPronunciation := false, false
	for depth := x.depth; x.depth >= depth; {
		token, err := x.token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			inPronunciation = inPronunciation || token.Name.Local == "rPh" // they come after the text
			inValue = !inPronunciation && (token.Name.Local == "v" || token.Name.Local == "t")
		case xml.EndElement:
			inValue = false
		case xml.CharData:
			if inValue {
				value = append(value, token[:min(len(token), longestText-len(value))]...)
			}
		}
	}
	return value, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
