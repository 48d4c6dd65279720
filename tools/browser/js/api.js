// What Python may call.

const currentDocument = () => documentToken;
const storage = () => [location.origin, Object.entries(localStorage), Object.entries(sessionStorage)];
const hasDatabases = async () => (await indexedDB.databases()).length > 0;

const api = {
  begin: () => (begin(), noteStorage()),
  accepts, activity, aim, changed, currentDocument, describe, element, find, findByScrolling, hasChanged,
  holdersOf, startingState, learnListeners, learnRoot, observe, passwords, putBack, scrollBack, scrollPane, storage,
  blurAndReturn, saveTimers, formErrors, formsAndLinks, sentBy,
  codeIn, concealCodeBoxes, hasDatabases, cancelSync, restoreStorage,
  acceptsDrop, keepPrint, takesOnlyDrops, wasClicked,
  pdfAt, showInPlaceOfPdf, showsPdf, takeRejections, toJson,
  caughtUp, chosen, conceal, confineSelection, entered, focusedField, focusField, guardFormatting, noteSelection, paste,
  placesInList, segmentsAround, selectedText, selectRange, showsNearby, textAndSelection, textBeforeCursor, wrapsField,
  aroundList, beginList, chooseList, describePager, listHasMore, listTurn, nextControl, readList, scrollList,
};
Object.defineProperty(window, Symbol.for("webuncertainty"), { value: Object.freeze(api) });
