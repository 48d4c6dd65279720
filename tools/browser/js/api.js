// What Python may call.

const currentDocument = () => documentToken;
const storage = () => [location.origin, Object.entries(localStorage), Object.entries(sessionStorage)];
const hasDatabases = async () => (await indexedDB.databases()).length > 0;

const api = {
  begin: () => (begin(), noteStorage()),
  // Observing and waiting
  observe, hasChanged, currentDocument, element, learnListeners, learnRoot, toJson,
  activity, changed, secondsStill, startingState, afterFrame,
  // Pointing, scrolling and finding
  aim, wasClicked, acceptsDrop, takesOnlyDrops, placesInList, scrollPane, find, findByScrolling, holdersOf,
  // Entering text, and reading it back
  describe, wrapsField, focusedField, focusField, formatMissedBy, dateSegments, enabledOptions, paste, guardFormatting,
  fieldText, hasContent, selectedText, splitAtSelection, textBeforeCursor, selectAfter, selectByArrows, confineSelection,
  textBlockOf, endsOfSelection, noteSelection, entered, chosen, showsNearby, conceal, concealCodeBoxes, codeIn, passwords,
  // Forms and saves
  searchForm, sentBy, formAsServed, formsAndLinks, formErrors, takeRejections, blurAndReturn, saveTimers,
  // Going back
  putBack, scrollBack, noteScroll, putScrollBack, storage, hasDatabases, restoreStorage, cancelSync,
  // Files
  keepPrint, pdfAt, showsPdf, showInPlaceOfPdf,
  // Collecting
  chooseList, beginList, readList, scrollList, listHasMore, listTurn, aroundList, describePager, nextControl,
};
Object.defineProperty(window, Symbol.for("webuncertainty"), { value: Object.freeze(api) });
