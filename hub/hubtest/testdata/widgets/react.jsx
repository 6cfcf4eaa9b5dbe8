// A form whose every field is controlled by React. window.state is what the app believes.
import { useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";

const asOptions = (labels) => labels.map((label) => ({ label, value: label.toLowerCase() }));
const sizes = asOptions(["Small", "Extra large", "Large"]);
const cities = asOptions(["Oslo", "Osaka", "Lima"]);
const findCities = async (text) => cities.filter(({ label }) => label.startsWith(text));
const types = ["text", "email", "number", "date", "time", "datetime-local", "month", "range", "color"];

function App() {
  const [state, setState] = useState({ text: "old", notes: "old", range: "50", color: "#000000", native: "a" });
  window.state = state;
  const set = (key, value) => setState((before) => ({ ...before, [key]: value }));
  const bind = (id, clean = (value) => value) => ({
    id,
    value: state[id] ?? "",
    onChange: (event) => set(id, clean(event.target.value)),
  });
  return (
    <form>
      {types.map((type) => (
        <input key={type} type={type} {...bind(type)} />
      ))}
      <textarea {...bind("notes")} />
      <input {...bind("digits", (value) => value.replace(/\D/g, ""))} />
      <input id="agree" type="checkbox" checked={!!state.agree} onChange={(e) => set("agree", e.target.checked)} />
      <select {...bind("native")}>
        <option value="a">Apple</option>
        <option value="b">Banana</option>
      </select>
      <Select
        id="single"
        inputId="single-input"
        options={sizes}
        isClearable
        onChange={(o) => set("single", o?.value)}
      />
      <Select
        id="plain"
        inputId="plain-input"
        options={sizes}
        isSearchable={false}
        menuPortalTarget={document.body}
        onChange={(option) => set("plain", option.value)}
      />
      <Select id="many" options={sizes} isMulti onChange={(all) => set("many", all.map((o) => o.value).join())} />
      <AsyncSelect id="city" loadOptions={findCities} onChange={(option) => set("city", option.value)} />
      <Select id="stuck" options={sizes} value={sizes[1]} />
    </form>
  );
}

createRoot(document.querySelector("#app")).render(<App />);
