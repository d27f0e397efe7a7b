<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="{{label}}" {{{totals}}}>
<testsuite name="{{label}}" {{{totals}}}>
<properties>{{#properties}}<property name="{{name}}" value="{{value}}"/>{{/properties}}</properties>
{{{cases}}}</testsuite>
</testsuites>
