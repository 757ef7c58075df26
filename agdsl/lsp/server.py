"""Speaks the Language Server Protocol. Offsets become positions, in the client's encoding, here alone."""

from functools import lru_cache

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from agdsl import ir
from agdsl.errors import UsageError
from agdsl.lsp.navigation import Document, Mention

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}

# Whole texts, since every change is checked in full anyway.
server = LanguageServer("agdsl", "", types.TextDocumentSyncKind.Full)
_checked = lru_cache(8)(Document)


class _Open:
    """The current text of one file in the editor."""

    def __init__(self, uri: str) -> None:
        held = server.workspace.get_text_document(uri)
        self.codec, self.version = held.position_codec, held.version
        # A byte order mark takes up a position in the editor, so it may not just be dropped.
        self.document = _checked(held.source.replace("\ufeff", " ", held.source.startswith("\ufeff")), uri)
        self.lines = self.document.source.text.split("\n")

    def offset(self, position: types.Position) -> int:
        line = min(position.line, len(self.lines) - 1)
        found = self.codec.position_from_client_units(self.lines, types.Position(line, position.character))
        return self.document.offset(line + 1, min(found.character, len(self.lines[line])) + 1)

    def range(self, span: ir.Span) -> types.Range:
        start, end = (
            self.codec.position_to_client_units(self.lines, types.Position(line - 1, column - 1))
            for line, column in ((span.line, span.column), (span.end_line, span.end_column))
        )
        return types.Range(start, end)

    def range_of(self, mention: Mention) -> types.Range:
        return self.range(self.document.source.span(mention.start, mention.end))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    _publish(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def _publish(uri: str) -> None:
    file = _Open(uri)
    diagnostics = [
        types.Diagnostic(
            file.range(finding.span),
            f"{finding.message}\nhelp: {finding.help}" if finding.help else finding.message,
            _SEVERITIES[finding.severity],
            finding.code,
            source="agdsl",
        )
        for finding in file.document.findings
    ]
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, file.version))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location]:
    uri = params.text_document.uri
    file = _Open(uri)
    mentions = file.document.same_as(file.offset(params.position))
    return [types.Location(uri, file.range_of(mention)) for mention in mentions if mention.defines]


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    uri = params.text_document.uri
    file, everything = _Open(uri), params.context.include_declaration
    mentions = sorted(file.document.same_as(file.offset(params.position)), key=lambda mention: mention.start)
    return [
        types.Location(uri, file.range_of(mention))
        for mention in mentions
        if everything or not mention.defines
    ]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    file = _Open(params.text_document.uri)
    mention = file.document.mention_at(file.offset(params.position))
    return file.range_of(mention) if mention else None


@server.feature(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    uri = params.text_document.uri
    file, name = _Open(uri), params.new_name.removeprefix("<").removesuffix(">")
    try:
        mentions = file.document.rename(file.offset(params.position), name)
    except UsageError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    edits = [types.TextEdit(file.range_of(mention), name) for mention in mentions]
    return types.WorkspaceEdit({uri: edits}) if edits else None


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    file = _Open(params.text_document.uri)
    mention = file.document.mention_at(file.offset(params.position))
    if not mention or not (text := file.document.describe(mention)):
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), file.range_of(mention))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["<", "."]))
def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
    file = _Open(params.text_document.uri)
    end = file.offset(params.position)
    start, words = file.document.completions(end)
    replaced = file.range(file.document.source.span(start, end))
    return [
        types.CompletionItem(word.removesuffix(">"), text_edit=types.TextEdit(replaced, word))
        for word in words
    ]
