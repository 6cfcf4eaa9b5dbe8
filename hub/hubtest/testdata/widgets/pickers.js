// Turns the page's markup into Tom Select, Fomantic and Dropzone widgets.
import "./jquery.js";
import "fomantic-ui-css/components/checkbox.css";
import "fomantic-ui-css/components/checkbox.js";
import "fomantic-ui-css/components/dropdown.css";
import "fomantic-ui-css/components/dropdown.js";
import "fomantic-ui-css/components/transition.css";
import "fomantic-ui-css/components/transition.js";
import "tom-select/dist/css/tom-select.css";
import { Dropzone } from "dropzone";
import TomSelect from "tom-select";

for (const list of document.querySelectorAll(".tom"))
  new TomSelect(list, { plugins: list.multiple ? ["remove_button"] : [] });
for (const zone of document.querySelectorAll(".zone"))
  new Dropzone(zone, { url: "/upload", clickable: !zone.matches(".drop-only") });
window.jQuery(".ui.dropdown").dropdown();
window.jQuery(".ui.checkbox").checkbox();
