"""Drives `agdsl lsp` in a process of its own, with the client from pygls."""

import asyncio
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

URI = "file:///work/g.agr"
FILE = types.TextDocumentIdentifier(URI)
SOURCE = """python { raise SystemExit }
<sum> ::= "😀" <num> a=<num> f'''
{<num>.size}''' { <sum>.size = <a>.size  # <num>.size
}
<num> ::= d=0..9 { <num>.size = <d>.value }
"""


class Editor:
    def __init__(self, encoding):
        self.loop, self.encoding, self.version = asyncio.new_event_loop(), encoding, 0
        self.client, self.published = LanguageClient("test", "1"), asyncio.Queue()
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )
        self.wait(self.client.start_io(sys.executable, "-c", "from agdsl.cli import main; main()", "lsp"))
        general = types.GeneralClientCapabilities(position_encodings=[encoding])
        self.ask("initialize", types.InitializeParams(types.ClientCapabilities(general=general)))
        self.client.initialized(types.InitializedParams())
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "agr", 0, ""))
        )
        self.wait(self.published.get())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, 60))

    def ask(self, method, params):
        return self.wait(getattr(self.client, f"{method}_async")(params))

    def type(self, text):
        self.version, self.lines = self.version + 1, text.split("\n")
        identifier = types.VersionedTextDocumentIdentifier(self.version, URI)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))
        return self.wait(self.published.get()).diagnostics

    def at(self, line, before):
        """The position just after the text `before`."""
        head = self.lines[line][: self.lines[line].index(before) + len(before)]
        codec, size = {"utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}[self.encoding]
        return types.Position(line, len(head.encode(codec)) // size)

    def rename(self, position, name):
        edit = self.ask("text_document_rename", types.RenameParams(FILE, position, name))
        return {
            (each.range.start.line, each.range.start.character, each.new_text) for each in edit.changes[URI]
        }

    def complete(self, line, before):
        found = self.ask("text_document_completion", types.CompletionParams(FILE, self.at(line, before)))
        return [each.text_edit.new_text for each in found]


@pytest.fixture(scope="module", params=["utf-16", "utf-8"])
def editor(request):
    editor = Editor(request.param)
    yield editor
    editor.ask("shutdown", None)
    editor.client.exit(None)
    editor.wait(editor.client.stop())
    editor.loop.close()


def test_diagnostics_follow_the_typing(editor):
    first, second = editor.type('<a> ::= "😀" <b>\r\n<c> ::= x')[:2]
    assert (first.code, first.severity) == ("undefined-symbol", types.DiagnosticSeverity.Error)
    assert first.range == types.Range(editor.at(0, '" '), editor.at(0, "<b>"))
    assert second.range.start.line == 1
    assert not editor.type(SOURCE)


def test_definition_of_a_symbol_and_of_a_label(editor):
    editor.type(SOURCE)
    for use, definition in [((2, "{<nu"), (4, "<")), ((2, "= <a"), (1, "<num> "))]:
        (found,) = editor.ask("text_document_definition", types.DefinitionParams(FILE, editor.at(*use)))
        assert found.range.start == editor.at(*definition)


def test_references_and_rename_reach_into_code_but_not_comments(editor):
    editor.type(SOURCE)
    places = [editor.at(*each) for each in [(1, '" <'), (1, "a=<"), (2, "{<"), (4, "<"), (4, "{ <")]]
    params = types.ReferenceParams(types.ReferenceContext(True), FILE, places[0])
    assert [each.range.start for each in editor.ask("text_document_references", params)] == places
    assert editor.rename(places[2], "<n>") == {(each.line, each.character, "n") for each in places}


@pytest.mark.parametrize(
    ("extra", "name", "why"),
    [
        ("", "sum", "in use"),
        ("", "a", "in use"),
        ("", "a b", "cannot be"),
        ("<x> ::= <num> ?!", "n", "syntax"),
    ],
)
def test_a_rename_that_would_break_the_grammar_is_refused(editor, extra, name, why):
    editor.type(SOURCE + extra)
    with pytest.raises(JsonRpcException, match=why):
        editor.rename(editor.at(4, "<n"), name)


def test_hover(editor):
    editor.type(SOURCE)
    text = editor.ask("text_document_hover", types.HoverParams(FILE, editor.at(1, "<s"))).contents.value
    assert all(part in text for part in ("`size`", "depth 2", "100.0%"))
    assert editor.ask("text_document_hover", types.HoverParams(FILE, types.Position(99, 99))) is None


def test_completion_in_a_rule_that_is_half_typed(editor):
    editor.type(SOURCE + "<new> ::= <\n | k=<num> { <k>.")
    assert editor.complete(5, "= <") == ["new>", "num>", "sum>"]
    assert editor.complete(6, "<k>.") == ["size", "text"]
