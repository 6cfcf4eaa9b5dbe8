// Editors that already hold text. window.read gives what each one's own API says that it holds.
import "quill/dist/quill.snow.css";
import "monaco-editor/features/register.all";
import "monaco-editor/languages/definitions/javascript/register";
import { basicSetup, EditorView } from "codemirror";
import { editor } from "monaco-editor/editor";
import Quill from "quill";

const OLD = "function old() {\n    return 1;\n}";

function box(id) {
  const element = Object.assign(document.createElement("div"), { id });
  element.style = "height: 120px; overflow: auto";
  document.querySelector("#app").append(element);
  return element;
}

const monaco = editor.create(box("monaco"), { value: OLD, language: "javascript" });
const monacoTextarea = editor.create(box("monaco-textarea"), {
  value: OLD,
  language: "javascript",
  editContext: false,
});
const locked = editor.create(box("locked"), { value: OLD, readOnly: true });
const codemirror = new EditorView({ doc: OLD, extensions: [basicSetup], parent: box("codemirror") });
const quill = new Quill(box("quill"), { theme: "snow" });
quill.setText(OLD);

window.read = {
  monaco: () => monaco.getValue(),
  "monaco-textarea": () => monacoTextarea.getValue(),
  locked: () => locked.getValue(),
  codemirror: () => codemirror.state.doc.toString(),
  quill: () => quill.getText().replace(/\n$/, ""),
};
