package mailtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
)

// parse reads a message with the standard library, which shares no code with
// the library that wrote it.
func parse(raw []byte) (Mail, error) {
	msg, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return Mail{}, err
	}
	m := Mail{ID: strings.TrimSpace(msg.Header.Get("Message-Id")), Raw: string(raw)}
	if err := m.setAddresses(msg.Header.Get("From"), msg.Header.Get("To"), msg.Header.Get("Reply-To")); err != nil {
		return Mail{}, err
	}
	if m.Subject, err = new(mime.WordDecoder).DecodeHeader(strings.TrimSpace(msg.Header.Get("Subject"))); err != nil {
		return Mail{}, err
	}
	err = m.readPart(textproto.MIMEHeader(msg.Header), msg.Body)
	return m, err
}

func (m *Mail) readPart(header textproto.MIMEHeader, body io.Reader) error {
	mediaType, params, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if mediaType == "multipart/alternative" {
		return m.readParts(multipart.NewReader(body, params["boundary"]))
	}
	if header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		body = quotedprintable.NewReader(body)
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	switch text := strings.ReplaceAll(string(content), "\r\n", "\n"); mediaType {
	case "text/plain":
		m.Text = text
	case "text/html":
		m.HTML = text
	default:
		return fmt.Errorf("unexpected part of type %q", mediaType)
	}
	return nil
}

func (m *Mail) readParts(parts *multipart.Reader) error {
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := m.readPart(part.Header, part); err != nil {
			return err
		}
	}
}
