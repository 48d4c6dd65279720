import { createRoot } from "react-dom/client";
import Select from "react-select";

const options = start.split("|").map((label) => ({ label, value: label }));
let chosen = [];
window.held = () => chosen.map(({ value }) => value).join("|");
widget.id = "holder";
createRoot(holder).render(<Select inputId="widget" options={options} isMulti={location.search.includes("multiple")} onChange={(choice) => (chosen = [choice].flat())} />);
