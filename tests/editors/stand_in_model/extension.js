// A language model for the tests. Its first answer is wrong, its second is right, and its third
// never comes. Each conversation is appended to ~/model-requests.jsonl.
const { appendFileSync } = require("node:fs");
const vscode = require("vscode");

const MODEL = {
  id: "reader",
  name: "Stand-in",
  family: "stand-in",
  version: "1",
  maxInputTokens: 100000,
  maxOutputTokens: 4000,
  capabilities: {},
};

function answer(prompt, { wrong }) {
  const numberOf = (pattern) => Number(prompt.match(pattern)[1]);
  const best = wrong ? 9999 : numberOf(/^(\d+) USER/m);
  const edits = [numberOf(/^(\d+) EDIT/m)];
  const decision = { statement: "Found by the stand-in", best, why: [], edits };
  return "```json\n" + JSON.stringify({ decisions: [decision], changes: [] }) + "\n```";
}

exports.activate = () => {
  let calls = 0;
  vscode.lm.registerLanguageModelChatProvider("stand-in", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_, messages, __, progress) {
      const texts = messages.map(({ content }) => content.map(({ value }) => value).join(""));
      appendFileSync(`${process.env.HOME}/model-requests.jsonl`, JSON.stringify(texts) + "\n");
      if (++calls > 2) return new Promise(() => {});
      progress.report(new vscode.LanguageModelTextPart(answer(texts[0], { wrong: calls === 1 })));
    },
  });
};
