const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("agdsl").get("command");
  client = new LanguageClient("agdsl", { command, args: ["lsp"] }, { documentSelector: [{ language: "agr" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
