// Fomantic's scripts expect jQuery as a global.
import jQuery from "jquery";

window.jQuery = jQuery;
