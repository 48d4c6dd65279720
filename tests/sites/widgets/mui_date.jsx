import dayjs from "dayjs";
import { createRoot } from "react-dom/client";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DatePicker } from "@mui/x-date-pickers/DatePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";

let day = start ? dayjs(start) : null;
window.held = () => day?.format("YYYY-MM-DD") ?? "";
document.querySelector("label").remove();
createRoot(widget).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <DatePicker label="Body" defaultValue={day} format={new URLSearchParams(location.search).get("format") ?? undefined} onChange={(chosen) => (day = chosen)} />
  </LocalizationProvider>,
);
