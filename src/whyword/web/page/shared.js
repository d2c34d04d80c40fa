// The scripts of the saved pages, as one module for the live page.
{% include "elements.js" %}
{% include "search.js" %}
{% include "explanation/conversation.js" %}

export { chooseSentence, element, marked, patternsOf };
